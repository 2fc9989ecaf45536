"""A revision's files: one palette PNG per slice, shared with later revisions until it changes."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image

from segssm.errors import InputError
from segssm.evaluation.measurements import labels_of
from segssm.io import write_mask


class Plane(NamedTuple):
    file: str
    digest: str
    labels: list[int]


# By slice. A scan's empty slices are left out; a photo always has slice 0.
Planes = dict[int, Plane]


def planes_from_json(text: str) -> Planes:
    return {index: Plane(*rest) for index, *rest in json.loads(text)}


def planes_to_json(planes: Planes) -> str:
    return json.dumps([[index, *planes[index]] for index in sorted(planes)], separators=(",", ":"))


def labels_in(planes: Iterable[Plane]) -> tuple[int, ...]:
    return tuple(sorted({label for plane in planes for label in plane.labels}))


def write_planes(
    folder: Path, number: int, mask: np.ndarray, slices: Iterable[int], before: Planes
) -> Planes:
    """`before`, with `slices` taken from `mask`. Only those that differ are written."""
    planes = dict(before)
    for index in slices:
        # A copy, so that the file matches its digest even if painting goes on meanwhile.
        pixels = np.array(mask[index] if mask.ndim == 3 else mask, np.uint8, order="C")
        if mask.ndim == 3 and not pixels.any():
            planes.pop(index, None)
            continue
        digest = _digest(pixels)
        old = before.get(index)
        if old and old.digest == digest and (folder / old.file).exists():
            continue
        name = f"{number:04}-slice-{index:04}.png" if mask.ndim == 3 else f"{number:04}.png"
        folder.mkdir(exist_ok=True)
        # A file of this name can only be left from a save that never committed.
        write_mask(folder / name, pixels, overwrite=True)
        planes[index] = Plane(name, digest, labels_of(pixels))
    return planes


def read_planes(folder: Path, planes: Mapping[int, Plane], shape: tuple[int, ...]) -> np.ndarray:
    if len(shape) == 2:
        return _read_plane(folder, planes[0])
    mask = np.zeros(shape, np.uint8)
    for index, plane in planes.items():
        mask[index] = _read_plane(folder, plane)
    return mask


def _read_plane(folder: Path, plane: Plane) -> np.ndarray:
    path, advice = folder / plane.file, "restore an earlier revision, or the file from a backup"
    try:
        with PIL.Image.open(path) as picture:
            pixels = np.array(picture)
    except (OSError, SyntaxError) as error:
        raise InputError(f"{path}: this saved mask is missing or damaged; {advice}") from error
    if _digest(pixels) != plane.digest:
        raise InputError(f"{path}: this saved mask was changed outside the study; {advice}")
    return pixels


def _digest(pixels: np.ndarray) -> str:
    return hashlib.sha256(pixels.data).hexdigest()[:16]
