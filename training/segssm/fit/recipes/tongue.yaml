# Tongues in photographs, from a fixed device or a phone.
extends: starter
task: tongue
classes: {1: tongue}
network: {name: s5utis}
preprocessing: {zoom: 3}
cleanup: {keep_largest: true, fill_holes: true}
augmentation:
  geometry:
    flip_left_right: 0.5
    degrees: [-30, 30]
    zoom: 0.9
    scale: [0.3, 1.3]
    aspect: 2.2
    shift: 0.22
    crop_context: [1.2, 2.0]
  appearance:
    backdrop: 0.6
    colour: 0.85
    brightness: 0.45
    saturation: 0.45
    white_balance: 0.15
    hue_degrees: 12
    gamma: 1.7
    lighting: 0.4
    blur_pixels: 1.0
optimiser: {rate: 0.003}
batch_size: 8
