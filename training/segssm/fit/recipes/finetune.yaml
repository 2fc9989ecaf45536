# Adapts the model given by --init, from five cases up. Its network and preprocessing carry over.
extends: general
needs_parent: true
split: {val: 0.2, test: 0}
data: {empty_slices: 0.5}
optimiser: {rate: 0.0005}
schedule: {warm_up: 0.08}
batch_size: 4
epochs: 30
min_epoch_steps: 20
average: 0.98
patience: null
