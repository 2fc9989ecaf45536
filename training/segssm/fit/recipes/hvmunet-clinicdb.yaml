# Wu, Liu, Liang and Chang (Neurocomputing 2025) on CVC-ClinicDB. They split frames at random,
# which puts each video on both sides: add --set split.by=frame to compare with their figures.
extends: hvmunet
task: colonoscopy
classes: {1: polyp}
split: {val: 0.101, test: 0.198}
