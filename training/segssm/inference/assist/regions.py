"""Connected pieces of masks, and distances from them."""

import numpy as np
from scipy import ndimage

from segssm.inference.assist.prompts import Click
from segssm.inference.cleanup import keep_largest


def pieces_touching(region: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    pieces, count = ndimage.label(region)
    touched = np.zeros(count + 1, bool)
    touched[pieces[seeds & region]] = True
    return touched[pieces]


def piece_at(region: np.ndarray, click: Click) -> np.ndarray:
    """Empty if `click` is outside `region`."""
    pieces, _ = ndimage.label(region)
    return region & (pieces == pieces[click.row, click.column])


def nearest_piece(region: np.ndarray, click: Click) -> tuple[np.ndarray, float]:
    """The piece that is nearest to `click`, and how far away it is."""
    if not region.any():
        return region, np.inf
    distances = np.where(region, distances_from(click, region.shape), np.inf)
    row, column = divmod(int(distances.argmin()), region.shape[1])
    return piece_at(region, Click(row, column)), float(distances[row, column])


def largest_piece(region: np.ndarray) -> np.ndarray:
    return keep_largest(region.view(np.uint8)).view(bool)


def distances_from(click: Click, shape: tuple[int, ...]) -> np.ndarray:
    rows, columns = (np.arange(length, dtype=np.float32) for length in shape)
    return np.sqrt((rows[:, None] - click.row) ** 2 + (columns - click.column) ** 2)


def depth(region: np.ndarray) -> np.ndarray:
    """The distance to the region's edge: positive inside it, and negative outside."""
    if region.all() or not region.any():
        return np.full(region.shape, max(region.shape) * (1 if region.any() else -1), np.float32)
    inside, outside = map(ndimage.distance_transform_edt, (region, ~region))
    return np.where(region, inside - 0.5, 0.5 - outside).astype(np.float32)


def deepest(region: np.ndarray) -> Click:
    inside = ndimage.distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1]
    return Click(*divmod(int(inside.argmax()), region.shape[1]))


def overlap(one: np.ndarray, other: np.ndarray) -> float:
    """Intersection over union; 0 if both are empty."""
    return int(np.count_nonzero(one & other)) / max(int(np.count_nonzero(one | other)), 1)
