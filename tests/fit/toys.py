"""Small datasets and a small network, for runs that take a fraction of a second."""

from pathlib import Path

import numpy as np
import PIL.Image
import torch
from torch import nn

from segssm.fit.corpus import Entry
from segssm.fit.samples import SKETCH_SIDE, Summary
from segssm.io import Case
from segssm.networks.base import SegmentationNetwork

QUICK = ["preprocessing.size=[32,32]", "batch_size=4", "min_epoch_steps=1", "epochs=2"]


class ToyNetwork(SegmentationNetwork):
    """It has what resuming can get wrong: running statistics and random numbers."""

    def __init__(self, settings, outputs):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.GELU(), nn.Dropout(0.1)
        )
        self.head = nn.Conv2d(8, outputs, 1)

    def forward(self, images):
        return self.head(self.body(images))


def disc(seed, labels=(1,)):
    """A noisy picture with a coloured disc per label, and its mask."""
    rng = np.random.default_rng(seed)
    rows, columns = np.mgrid[:48, :64]
    picture, mask = rng.integers(40, 90, (48, 64, 3), np.uint8), np.zeros((48, 64), np.uint8)
    for index, label in enumerate(labels):
        centre = rng.uniform(18, 30), 64 * (index + 1) / (len(labels) + 1) + rng.uniform(-4, 4)
        inside = np.hypot(rows - centre[0], columns - centre[1]) < rng.uniform(7, 11)
        picture[inside, index % 3] += 150
        mask[inside] = label
    return picture, mask


def write_dataset(folder, count=10, *, labels=(1,), first=0, group_size=None):
    for kind in ("images", "masks"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    seeds = range(first, first + count)
    for seed in seeds:
        for kind, pixels in zip(("images", "masks"), disc(seed, labels), strict=True):
            PIL.Image.fromarray(pixels).save(folder / kind / f"doe{seed:03}.png")
    if group_size:
        rows = [f"doe{seed:03},smith{seed // group_size}\n" for seed in seeds]
        (folder / "groups.csv").write_text("case,group\n" + "".join(rows))
    return folder


def entry(number, *, dataset="set", group=None, part=None, picture=None, labels=(1,)):
    """An entry without files. Entries with the same `picture` are copies."""
    picture = number if picture is None else picture
    sketch = np.random.default_rng(picture).integers(
        0, 255, (4, SKETCH_SIDE, SKETCH_SIDE), np.uint8
    )
    occupied = np.array([bool(labels)])
    summary = Summary(f"print{picture}", "", False, frozenset(labels), occupied, sketch, 0)
    case = Case(f"case{number}", Path(f"case{number}.png"), group=group, part=part)
    return Entry(dataset, case, summary, range(number, number + 1))


def same_tensors(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[key], other[key]) for key in one)
