# The spleen in abdominal CT, with or without contrast. Grey stays grey, and left stays left.
# BTCV's slices first go through training/starters/window_slices.py.
extends: starter
task: ct-spleen
classes: {1: spleen}
preprocessing: {window: [-125, 275]}
cleanup: {keep_largest: true}
data:
  empty_slices: 0.6
  sources:
    abdomen-slices: {labels: {1: 1}}
# Of six volumes, one validates and two are tested.
split: {test: 0.3}
augmentation:
  geometry: {degrees: [-20, 20], zoom: 0.9, scale: [0.65, 1.5], aspect: 1.45, shift: 0.1, crop: 0.5, crop_context: [1.3, 3.5]}
  appearance:
    colour: 0.85
    brightness: 0.35
    contrast: 0.15
    gamma: 1.6
    saturation: 0
    hue_degrees: 0
    white_balance: 0
    lighting: 0.15
    blur: 0.3
    blur_pixels: 0.9
    noise: 0.3
    noise_levels: 10
loss: {dice_over: batch}
optimiser: {rate: 0.003}
batch_size: 8
