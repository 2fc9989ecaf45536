"""Opaque hashes, by which a model's lineage recognises what it has seen."""

import hashlib

import numpy as np

from segssm.io.image import Image

_DIGITS = 16


def image_fingerprint(image: Image) -> str:
    """The same for equal upright pixels, whatever the file's name, format or axis order."""
    digest = hashlib.sha256(repr(image.pixels.shape).encode())
    digest.update(np.ascontiguousarray(image.pixels).data)
    return digest.hexdigest()[:_DIGITS]


def group_fingerprint(group: str) -> str:
    """Stretched, because patient numbers are few enough to try one by one against a plain hash."""
    digest = hashlib.pbkdf2_hmac("sha256", group.encode(), b"segssm group", 2000)
    return digest.hex()[:_DIGITS]
