# Our recipe under the H-vmunet paper's protocol for CVC-ClinicDB. Frames are split at random,
# which puts each video on both sides: for comparing with the paper, and nothing else.
extends: colonoscopy
split: {by: frame, val: 0.101, test: 0.198}
preprocessing: {size: [96, 96], zoom: 3}
# Test frames come from the training videos, so other devices need not be imitated.
augmentation:
  geometry: {flip_up_down: 0.5, quarter_turn: 0, rotate: 0.5, degrees: [-30, 30], crop: 0.4}
  appearance: {colour: 0.4, hue_degrees: 6, lighting: 0.1, vignette: 0, borders: 0, blur: 0, noise: 0}
batch_size: 16
