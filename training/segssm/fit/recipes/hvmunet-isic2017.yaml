# Wu, Liu, Liang and Chang (Neurocomputing 2025) on ISIC 2017's 2000 training images.
extends: hvmunet
task: dermoscopy
classes: {1: lesion}
split: {val: 0.075, test: 0.3}
