"""What a click changes. One that includes only ever adds, and one that excludes only removes."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from segssm.inference.assist.evidence import Evidence, gather
from segssm.inference.assist.judge import judge
from segssm.inference.assist.mistake import Mistake
from segssm.inference.assist.picture import GRID
from segssm.inference.assist.prompts import Box, Click
from segssm.inference.assist.regions import distances_from, piece_at
from segssm.inference.assist.scene import Change, Scene

# On the grid, a click decides the pixels this near to it, unless the mistake is thinner.
_RADIUS = 2.5
# Leftovers smaller than this share of the change go with it, and need no click of their own.
_CRUMB = 0.1
# In log odds.
_SURE = 2
# So many clicks on a piece may change as much of it as the judge likes.
_EARLY_CLICKS = 3


def _in_strips(evidence: Evidence) -> np.ndarray:
    """A few strips stay in the cache, and are too small to wake BLAS's threads, which spin on."""
    answers, clues = (
        np.array_split(each.reshape(len(each), -1, GRID // 2).swapaxes(0, 1), 16)
        for each in (evidence.answers, evidence.clues)
    )
    parts = zip(answers, clues, strict=True)
    return np.concatenate([judge(evidence._replace(answers=a, clues=c)) for a, c in parts])


def after_click(
    scene: Scene, click: Click, weigh: Callable[[Evidence], np.ndarray] = _in_strips
) -> Change:
    mistake = Mistake(scene, click)
    shape, sign, already = scene.mask.shape, mistake.sign, mistake.already
    odds = weigh(gather(mistake)).reshape(shape)
    odds = ndimage.gaussian_filter(np.where(already, 2, odds.clip(-4, 4)), 0.7)
    opposed, radius = np.zeros(shape, bool), min(_RADIUS, 0.7 * mistake.half_width)
    for each in scene.clicks:
        if each.include != click.include:
            opposed[each[:2]] = True
            odds = np.minimum(odds, distances_from(each, shape) - radius)
    odds = np.maximum(odds, radius - mistake.away)

    region = piece_at((sign * odds > 0) | scene.mask, click)
    where = region & (odds > 0) & ~already
    if _is_too_thick(where, mistake):
        odds = np.minimum(odds, mistake.half_width - mistake.away)
        where &= odds > 0
    limit = _CRUMB * np.count_nonzero(region if click.include else where)
    # What is left of a draft that was far too large may be the target itself.
    spared = opposed if click.include else opposed | (odds < -_SURE)
    crumbs = _crumbs(~(already | where), ndimage.binary_dilation(where), spared, limit)
    odds = np.where(already | where, odds, np.minimum(odds, -0.5))
    return Change(sign * np.where(crumbs, 2, odds), where | crumbs)


def _is_too_thick(change: np.ndarray, mistake: Mistake) -> bool:
    """Late in a correction there is much to lose, and no mistake is thicker than the click says."""
    if len(mistake.earlier) < _EARLY_CLICKS or (box := Box.around(change)) is None:
        return False
    thickness = ndimage.distance_transform_edt(np.pad(change[box.slices], 1)).max()
    return thickness > 1.25 * mistake.half_width + 1


def _crumbs(rest: np.ndarray, near: np.ndarray, spared: np.ndarray, limit: float) -> np.ndarray:
    """The pieces of `rest` under `limit` pixels that touch `near` and not `spared`."""
    pieces, count = ndimage.label(rest)
    chosen = np.zeros(count + 1, bool)
    chosen[pieces[near]] = True
    chosen[pieces[spared]] = False
    return rest & (chosen & (np.bincount(pieces.ravel()) < limit))[pieces]
