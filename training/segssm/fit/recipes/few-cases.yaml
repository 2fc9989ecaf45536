# A first model from a few dozen cases, in minutes on a CPU.
extends: general
preprocessing: {size: [160, 160]}
split: {val: 0.2, test: 0}
data: {empty_slices: 0.5}
schedule: {warm_up: 0.08}
batch_size: 4
epochs: 60
min_epoch_steps: 25
average: 0.98
patience: null
