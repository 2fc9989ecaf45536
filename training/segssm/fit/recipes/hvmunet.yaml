# H-vmunet as its authors trained it (Wu, Liu, Liang and Chang, Neurocomputing 2025), on any data.
extends: credits
network: {name: hvmunet, drop_path: 0.4, layer_scale: 1.0e-6}
preprocessing: {size: [256, 256], scaling: stretch}
activation: sigmoid
data: {masks: soft}
augmentation:
  geometry: {quarter_turn: 0.5, rotate: 0.5, degrees: [20, 79], interpolation: nearest}
loss: {cross_entropy: 1, dice: 1, dice_over: image}
optimiser: {rate: 0.001, weight_decay: 0.01}
# As in the released settings, the rate rises again after 50 epochs.
schedule: {shape: cosine, final_rate: 1.0e-5, half_period_epochs: 50}
batch_size: 8
epochs: 250
keep: lowest_loss
precision: float32
