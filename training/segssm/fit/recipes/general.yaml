# H-vmunet from scratch on any kind of image. It keeps left and right apart, and colours close.
extends: credits
network: {name: hvmunet, drop_path: 0.05, layer_scale: 0.1}
augmentation:
  geometry: {rotate: 0.5, degrees: [-20, 20], zoom: 0.7}
  appearance: {colour: 0.7, hue_degrees: 6, lighting: 0.2, blur: 0.15, noise: 0.15}
optimiser: {rate: 0.002, betas: [0.9, 0.99], weight_decay: 0.05, no_decay: [state_space, vectors], clip: 1.0}
schedule: {warm_up: 0.04}
epochs: 200
min_epoch_steps: 25
average: 0.995
patience: 60
