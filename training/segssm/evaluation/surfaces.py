"""How far a predicted outline lies from the true one."""

import math
from collections.abc import Sequence

import numpy as np

from segssm.inference.cleanup import bounding_box


def surface_scores(
    predicted: np.ndarray,
    truth: np.ndarray,
    spacing: Sequence[float],
    tolerance: float,
    trusted: np.ndarray | None = None,
) -> dict[str, float | None]:
    """HD95 and surface Dice of two boolean regions, in the units of `spacing`.

    Where only one region is empty, HD95 is the image's diagonal: leaving the case out would
    reward a model for missing the target. `trusted` says which slices of a scan count.
    """
    from scipy.spatial import KDTree

    drawn, real = (_surface(region, trusted) * spacing for region in (predicted, truth))
    if not len(drawn) and not len(real):
        return {"hd95": None, "surface_dice": 1.0}
    if not len(drawn) or not len(real):
        return {"hd95": math.hypot(*np.multiply(truth.shape, spacing)), "surface_dice": 0.0}
    both_ways = [
        KDTree(target, balanced_tree=False, compact_nodes=False).query(source)[0]
        for source, target in ((drawn, real), (real, drawn))
    ]
    return {
        "hd95": max(float(np.percentile(distances, 95)) for distances in both_ways),
        # The slack keeps rounding from deciding about points exactly at the tolerance.
        "surface_dice": float(np.mean(np.concatenate(both_ways) <= tolerance + 1e-6)),
    }


def _surface(region: np.ndarray, trusted: np.ndarray | None) -> np.ndarray:
    """The indices of the region's elements that have a face on its outside."""
    if trusted is not None:
        region = region & trusted[:, None, None]
    if (box := bounding_box(region)) is None:
        return np.empty((0, region.ndim))
    inside = region[box]
    around = np.pad(inside, 1)
    if trusted is not None:
        # Nobody knows what an untrusted slice holds, so the region has no face towards it.
        around[~np.pad(trusted, 1, constant_values=True)[box[0].start : box[0].stop + 2]] = True
    covered = inside.copy()
    # A scan of one slice is a picture: it has outlines, but no top or bottom.
    for axis in (axis for axis, length in enumerate(region.shape) if length > 1):
        for shifted in (slice(None, -2), slice(2, None)):
            view = [shifted if each == axis else slice(1, -1) for each in range(region.ndim)]
            covered &= around[tuple(view)]
    points = np.unravel_index(np.flatnonzero(inside ^ covered), inside.shape)
    return np.stack(points, axis=1) + [side.start for side in box]
