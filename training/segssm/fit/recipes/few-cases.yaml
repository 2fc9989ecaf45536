# A first model from a few dozen cases, in minutes on a CPU.
extends: finetune
needs_parent: false
preprocessing: {size: [160, 160]}
augmentation:
  geometry: {crop: 0}
