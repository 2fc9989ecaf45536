"""Small studies of discs, and models whose skill at them is known."""

import time

import numpy as np
import PIL.Image
import torch

from segssm.improve.standing import Standing
from segssm.inference.card import Lineage, ModelCard
from segssm.inference.model import Model
from segssm.inference.preprocessing import Preprocessing
from segssm.networks.hvmunet.settings import HVmunetSettings
from segssm.study import Study
from tests.fit.toys import ToyNetwork, disc

QUICK = ("preprocessing.size=[32,32]", "min_epoch_steps=4", "epochs=3")


def save_discs(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        PIL.Image.fromarray(disc(seed)[0]).save(folder / f"doe{seed:03}.png")
    return folder


def truth(case):
    return disc(int(case.name[-3:]))[1]


def approve(study, cases):
    for case in cases:
        study.masks.approve(case.id, truth(case))


def disc_study(folder, *, approved=20, spare=3, model=None):
    study = Study.create(folder / "Jane Doe", kind="other", classes=["disc"])
    study.add([save_discs(folder / "photos", range(approved + spare))])
    if model:
        study.models.adopt(study.models.add(model).name)
    approve(study, study.cases()[:approved])
    return study


def save_red_finder(path, *, above, classes=None, window=None, **lineage):
    """A toy network that marks what is redder than `above`. The discs begin near 140."""
    card = ModelCard(
        name=path.stem,
        network=HVmunetSettings(),
        classes=classes or {1: "disc"},
        activation="sigmoid",
        preprocessing=Preprocessing(size=(64, 64), window=window),
        lineage=Lineage(**lineage),
    )
    network = ToyNetwork(None, 1).eval()
    with torch.no_grad():
        for layer in (network.body[0], network.head):
            layer.weight.zero_()
            layer.bias.zero_()
        network.body[0].weight[0, 0, 1, 1] = 1
        network.body[0].bias[0] = 8 - (above - 123.675) / 58.395
        network.head.weight[0, 0], network.head.bias[0] = 4, -32
    Model(card, network).save(path)
    return path


def held_out(study):
    return [each.case for each in study.approved() if each.part == "test"]


def wait_for(study, condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition(standing := Standing.read(study.folder)):
        assert time.monotonic() < deadline, standing
        time.sleep(0.1)
    return standing


def with_a_gap(mask):
    changed = mask.copy()
    changed[np.nonzero(mask)[0][0] + 1] = 0
    return changed
