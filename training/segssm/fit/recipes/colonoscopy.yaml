# Polyps in colonoscopy frames. A frame may hold several.
extends: general
task: colonoscopy
classes: {1: polyp}
cleanup: {fill_holes: true}
augmentation:
  geometry: {flip_left_right: 0.5, quarter_turn: 0.5, degrees: [-180, 180], crop: 0.2}
  appearance: {colour: 0.8, hue_degrees: 10, lighting: 0.3, vignette: 0.15, borders: 0.15, blur: 0.25}
