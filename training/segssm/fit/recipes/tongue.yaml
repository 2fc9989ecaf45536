# Tongues in photographs, from a fixed device or a phone.
extends: general
task: tongue
classes: {1: tongue}
network: {name: s5utis}
cleanup: {keep_largest: true, fill_holes: true}
augmentation:
  geometry:
    flip_left_right: 0.5
    degrees: [-30, 30]
    zoom: 0.9
    scale: [0.5, 1.5]
    aspect: 1.8
    shift: 0.18
    crop: 0.3
  appearance: {colour: 0.9, brightness: 0.35, white_balance: 0.15, hue_degrees: 12, lighting: 0.4}
