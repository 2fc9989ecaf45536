# Wu, Liu, Liang and Chang (Neurocomputing 2025) on the Decathlon's spleen task, 32 / 3 / 6 cases.
# They publish no window. Their slice counts suggest that they kept only slices with spleen.
extends: hvmunet
task: ct-spleen
classes: {1: spleen}
preprocessing: {size: [320, 320], window: [-125, 275]}
data:
  empty_slices: 0
  sources:
    abdomen-slices: {labels: {1: 1}}
split: {val: 0.073, test: 0.146}
