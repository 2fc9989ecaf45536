# Song, Zhang, Shi, Xu and Xu (Sensors 2024). They give the loss, the optimiser, the batch and an
# 8:2 split. The size, the scaling, the epochs and the validation share are our choices.
extends: credits
task: tongue
classes: {1: tongue}
network: {name: s5utis}
preprocessing: {size: [256, 256], scaling: imagenet}
activation: softmax
data: {masks: nearest}
split: {val: 0.1, test: 0.2}
loss: {cross_entropy: 1, dice: 0}
optimiser: {rate: 0.0001, betas: [0.9, 0.999], weight_decay: 0.01, no_decay: [state_space]}
schedule: {shape: constant}
batch_size: 16
epochs: 200
precision: float32
