# Skin lesions under a dermatoscope, which have no upright and come from many kinds of camera.
extends: general
task: dermoscopy
classes: {1: lesion}
cleanup: {keep_largest: true, fill_holes: true}
augmentation:
  geometry:
    flip_left_right: 0.5
    quarter_turn: 0.5
    rotate: 0.5
    degrees: [-180, 180]
    zoom: 0.6
    crop: 0.2
    padding: reflection
  appearance: {colour: 0.8, hue_degrees: 12, lighting: 0.3, vignette: 0.15, borders: 0.08}
epochs: 120
