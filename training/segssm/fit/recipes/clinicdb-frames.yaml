# Our recipe under the H-vmunet paper's protocol for CVC-ClinicDB. Frames are split at random,
# which puts each video on both sides: for comparing with the paper, and nothing else.
extends: colonoscopy
split: {by: frame, val: 0.101, test: 0.198}
