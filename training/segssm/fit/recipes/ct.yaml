# Organs in CT, slice by slice. Grey stays grey, and left stays left.
extends: general
data: {empty_slices: 0.35}
augmentation:
  geometry: {degrees: [-15, 15], zoom: 0.8, scale: [0.75, 1.4], aspect: 1.15, shift: 0.08, crop: 0.3, crop_context: [1.3, 3.5]}
  appearance:
    brightness: 0.15
    contrast: 0.2
    saturation: 0
    hue_degrees: 0
    white_balance: 0
    lighting: 0
    noise: 0.3
    noise_levels: 12
loss: {dice_over: batch}
