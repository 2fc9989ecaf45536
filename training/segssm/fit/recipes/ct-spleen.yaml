# The spleen in abdominal CT.
extends: ct
task: ct-spleen
classes: {1: spleen}
preprocessing: {window: [-125, 275]}
cleanup: {keep_largest: true}
data:
  sources:
    abdomen-slices: {labels: {1: 1}}
