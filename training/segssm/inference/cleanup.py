"""Tidying masks, for models and for the window's buttons. Needs no torch."""

import math
from collections.abc import Callable

import numpy as np
import PIL.Image
import PIL.ImageFilter

from segssm.schema import Schema


class Cleanup(Schema):
    """What a model does to its own masks."""

    keep_largest: bool = False
    fill_holes: bool = False

    def apply(self, mask: np.ndarray) -> np.ndarray:
        if self.keep_largest:
            mask = keep_largest(mask)
        return fill_holes(mask) if self.fill_holes else mask


def keep_largest(mask: np.ndarray, label: int | None = None) -> np.ndarray:
    """Keep the largest connected piece of `label`, or of each label."""
    from scipy import ndimage

    def largest(region: np.ndarray) -> np.ndarray:
        pieces, count = ndimage.label(region, np.ones((3,) * region.ndim))
        return region if count < 2 else pieces == np.bincount(pieces[region]).argmax()

    return _reshape_labels(mask, label, largest)


def fill_holes(mask: np.ndarray, label: int | None = None) -> np.ndarray:
    """Fill the background that `label`, or each label, encloses; in a scan, slice by slice."""
    from scipy import ndimage

    def filled(region: np.ndarray) -> np.ndarray:
        if region.ndim == 3:
            return np.stack([filled(plane) for plane in region])
        # One labelling pass is much faster than binary_fill_holes on a large photo.
        gaps, _ = ndimage.label(np.pad(~region, 1, constant_values=True))
        return gaps[1:-1, 1:-1] != gaps[0, 0]

    return _reshape_labels(mask, label, filled)


def smooth(
    mask: np.ndarray, label: int | None = None, *, radius: float | None = None
) -> np.ndarray:
    """Round off outlines, slice by slice. `radius` is in pixels, and by default suits the image."""
    radius = radius or max(1.0, max(mask.shape[-2:]) / 250)
    blur = PIL.ImageFilter.GaussianBlur(radius)

    def smoothed(region: np.ndarray) -> np.ndarray:
        if region.ndim == 3:
            return np.stack([smoothed(plane) for plane in region])
        return np.asarray(PIL.Image.fromarray(region * np.uint8(255)).filter(blur)) > 127

    return _reshape_labels(mask, label, smoothed, margin=math.ceil(3 * radius))


def bounding_box(region: np.ndarray, margin: int = 0) -> tuple[slice, ...] | None:
    """The smallest box around the true elements, widened by `margin`; None if there are none."""
    box = []
    for axis, length in enumerate(region.shape):
        others = tuple(other for other in range(region.ndim) if other != axis)
        hits = np.flatnonzero(region.any(others))
        if not hits.size:
            return None
        box.append(slice(max(int(hits[0]) - margin, 0), min(int(hits[-1]) + 1 + margin, length)))
    return tuple(box)


def _reshape_labels(
    mask: np.ndarray,
    label: int | None,
    reshape: Callable[[np.ndarray], np.ndarray],
    margin: int = 0,
) -> np.ndarray:
    """Replace each label's region by `reshape` of it. A label only ever grows into background."""
    result = mask.copy()
    for value in range(1, int(mask.max(initial=0)) + 1) if label is None else [label]:
        region = mask == value
        if (box := bounding_box(region, margin)) is None:
            continue
        after, view = reshape(region[box]), result[box]
        view[region[box] & ~after] = 0
        view[after & (view == 0)] = value
    return result
