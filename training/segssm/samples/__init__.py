"""Synthetic images, one of each kind, to try things on. They are drawn, and show no patient."""

from typing import NamedTuple

import numpy as np

from segssm.io import Image
from segssm.samples import photos, scan

_DRAWINGS = {
    "dermoscopy": photos.mole,
    "colonoscopy": photos.polyp,
    "ct": scan.abdomen,
    "tongue": photos.tongue,
}


class Sample(NamedTuple):
    image: Image
    # Where the lesion, polyp, spleen or tongue was drawn.
    mask: np.ndarray


def make_sample(kind: str, seed: int = 0) -> Sample:
    """Another `seed` gives another picture of that kind."""
    image, target = _DRAWINGS[kind](np.random.default_rng(seed))
    return Sample(image, target.astype(np.uint8))
