"""The simulated user and the images, for assist.py and assist_fit.py."""

import argparse
import hashlib
import json
import sys
from pathlib import Path

import numpy as np
import safetensors.torch
from scipy import ndimage

import segssm
from segssm.evaluation.metrics import dice as dice_of_labels
from segssm.inference.assist import weights
from segssm.inference.assist.prompts import SIDE, Click
from segssm.inference.assist.regions import piece_at
from segssm.inference.assist.sam import Sam
from segssm.io import read_dataset

GOAL = 0.9
SPLITS = Path(__file__).parents[1] / "training" / "starters" / "splits"


def parser(description):
    sys.stdout.reconfigure(line_buffering=True)
    options = argparse.ArgumentParser(description=description.splitlines()[0])
    options.add_argument("data", type=Path, help="holds isic2017, clinicdb, kvasir and so on")
    options.add_argument("--keep", type=Path, help="a folder for embeddings, to rerun cheaply")
    options.add_argument("--dermoscopy", default="dermoscopy", help="the model that drafts")
    options.add_argument("--colonoscopy", default="colonoscopy", help="the model that drafts")
    options.add_argument("--split", type=Path, default=SPLITS / "colonoscopy.json")
    return options


class KeptSam(Sam):
    def __init__(self, keep, side=SIDE):
        super().__init__(weights.downloaded() or weights.download(), side=side)
        self.keep = keep

    def encode(self, pixels, progress=None):
        if self.keep is None:
            return super().encode(pixels)
        path = self.keep / f"{hashlib.sha256(pixels.tobytes()).hexdigest()}.safetensors"
        if not path.exists():
            self.keep.mkdir(parents=True, exist_ok=True)
            maps = super().encode(pixels)
            safetensors.torch.save_file({str(n): each for n, each in enumerate(maps)}, path)
        stored = safetensors.torch.load_file(path, str(self.network.device))
        return [stored[name] for name in sorted(stored)]


def examples(arguments, kind, part, counts):
    """A seeded choice of (image, truth, group), with `counts` from each of the kind's sets."""
    if kind == "colonoscopy":
        sets = [
            [each for each in read_dataset(arguments.data / name).cases if each.name in split[part]]
            for name, split in json.loads(arguments.split.read_text()).items()
        ]
    else:
        folder = {"dermoscopy": f"isic2017/{part}", "tongue": "biohit"}[kind]
        sets = [read_dataset(arguments.data / folder).cases]
    random = np.random.default_rng(0)
    for cases, count in zip(sets, counts, strict=True):
        for index in random.permutation(len(cases))[:count]:
            case = cases[index]
            image = segssm.read_image(case.image)
            yield image, segssm.read_mask(case.mask, like=image) > 0, case.group or case.image


def next_click(mask, truth, random=None):
    """The point deepest inside an error. With `random`, any point of it 30% as deep or more."""
    errors = np.stack([truth & (mask == 0), ~truth & (mask > 0)])
    if not errors.any():
        return None
    depths = np.stack([ndimage.distance_transform_edt(np.pad(e, 1))[1:-1, 1:-1] for e in errors])
    kind, row, column = np.unravel_index(depths.argmax(), depths.shape)
    if random:
        near = piece_at(depths[kind] >= 0.3 * depths.max(), Click(row, column))
        row, column = random.choice(np.argwhere(near))
    return Click(int(row), int(column), bool(kind == 0))


def dice(mask, truth):
    return dice_of_labels((mask > 0).view(np.uint8), truth.view(np.uint8), [1])
