# Polyps in colonoscopy frames. A frame may hold several.
extends: starter
task: colonoscopy
classes: {1: polyp}
cleanup: {fill_holes: true}
flips: true
augmentation:
  geometry: {flip_left_right: 0.5, quarter_turn: 0.7, rotate: 0.3, degrees: [-180, 180], crop: 0.3}
  appearance: {colour: 0.8, hue_degrees: 12, lighting: 0.2, vignette: 0.08, borders: 0.15, blur_pixels: 0.8}
