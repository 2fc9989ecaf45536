# Adapts the model given by --init, from five cases up. Its network and preprocessing carry over.
# Small batches and mild augmentation make the most of the few steps that a CPU manages.
extends: general
needs_parent: true
split: {val: 0.2, test: 0}
data: {empty_slices: 0.5}
augmentation:
  # Crops keep a parent's closer look in practice.
  geometry: {degrees: [-12, 12], scale: [0.85, 1.2], shift: 0.08, crop: 0.3, crop_context: [1.2, 2.4]}
  appearance: {colour: 0.4, lighting: 0, blur: 0, noise: 0}
optimiser: {rate: auto}
schedule: {warm_up: 0.08}
batch_size: 4
epochs: 40
min_epoch_steps: 25
average: 0.98
patience: null
