"""Small, quick model files with random weights."""

import torch

from segssm.inference.card import ModelCard
from segssm.inference.model import Model
from segssm.inference.preprocessing import Preprocessing
from segssm.networks.build import build_network
from segssm.networks.hvmunet.settings import HVmunetSettings


def tiny_model(classes=None, window=None, **preprocessing):
    classes = classes or {1: "lesion"}
    card = ModelCard(
        name="tiny",
        network=HVmunetSettings(orders=(1, 1, 1, 1), order_mixer="linear", layer_scale=0.1),
        classes=classes,
        activation="sigmoid" if len(classes) == 1 else "softmax",
        preprocessing=Preprocessing(**{"size": (64, 64), "window": window, **preprocessing}),
    )
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        network = build_network(card.network, card.outputs).eval()
        # Centred logits make its masks neither empty nor full.
        network.head.bias -= network(torch.randn(1, 3, 64, 64)).mean((0, 2, 3))
    return Model(card, network)


def save_tiny_model(path, classes=None, window=None):
    tiny_model(classes, window).save(path, compress=True)
    return path
