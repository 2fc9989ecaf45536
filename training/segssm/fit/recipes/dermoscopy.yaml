# Skin lesions under a dermatoscope, which have no upright and come from many kinds of camera.
extends: starter
task: dermoscopy
classes: {1: lesion}
preprocessing: {size: [96, 128]}
cleanup: {keep_largest: true, fill_holes: true}
augmentation:
  geometry:
    flip_left_right: 0.5
    quarter_turn: 0.5
    rotate: 0.3
    degrees: [-180, 180]
    zoom: 0.6
    crop: 0.45
    crop_context: [1.05, 2.2]
    padding: reflection
  appearance:
    colour: 0.85
    contrast: 0.4
    hue_degrees: 15
    white_balance: 0.12
    lighting: 0.3
    vignette: 0.15
    borders: 0.08
    blur_pixels: 0.8
optimiser: {rate: 0.003}
batch_size: 16
