# What the starter models share: the most that a CPU learns in an hour. Two looks at a small size
# cost less than one at a large size, and a state of 2 makes a step a third shorter.
extends: general
network: {states: 2}
preprocessing: {size: [128, 128], zoom: 2}
split: {val: 0.1}
augmentation:
  geometry: {crop: 0.35, crop_context: [1.2, 2.4]}
optimiser: {muon: true, rate: 0.008}
schedule: {warm_up: 0.02}
batch_size: 12
min_epoch_steps: 150
average: 0.99
# Validation sees only the first look, and so picks worse epochs than the end of the schedule.
keep: last
patience: null
