"""What a click changes. One that includes only ever adds, and one that excludes only removes."""

from collections.abc import Callable
from math import dist

import numpy as np
from scipy import ndimage

from segssm.inference.assist.evidence import Evidence, gather, subject
from segssm.inference.assist.judge import judge
from segssm.inference.assist.picture import GRID
from segssm.inference.assist.prompts import Box, Click
from segssm.inference.assist.regions import distances_from, piece_at
from segssm.inference.assist.scene import Change, Scene

# On the grid, a click decides the pixels this near to it, unless the mistake is thinner.
_RADIUS = 2.5
# Leftovers smaller than this share of the change go with it, and need no click of their own.
_CRUMB = 0.1


def _odds(scene: Scene, click: Click) -> np.ndarray:
    """The log odds that each pixel is like the clicked one."""
    if click.include and scene.belief is None and not subject(scene.mask, click).any():
        # With nothing else to go by, the judge would only add its taste for lesions and polyps.
        logits, scores = scene.ask([*(each for each in scene.clicks if not each.include), click])
        return logits[1 + scores[1:].argmax()]
    answers, traits, clues = gather(scene, click)
    # In strips, the products are too small to wake BLAS's threads, which would then spin on.
    answers, clues = (each.reshape(len(each), -1, GRID).swapaxes(0, 1) for each in (answers, clues))
    odds = judge(Evidence(answers, traits, clues)).reshape(scene.mask.shape)
    return odds - _caution(scene, click)


def _caution(scene: Scene, click: Click) -> np.ndarray:
    """Log odds against undoing what the user has let stand, beyond the clicked mistake."""
    reach, earlier = _half_width(scene, click), _clicks_spent(scene, click)
    away = distances_from(click, scene.mask.shape) / reach
    # People mend the worst first. So the later a click, the less is wrong around it,
    caution = (1 + (earlier / 5) ** 2) * (away - 0.7).clip(0, 1)
    caution += earlier / 50 * (away - 1).clip(min=0)
    if earlier:
        # and no mistake that is left is much thicker than this one.
        caution += 3 * (np.abs(scene.inside) / reach - 1.5).clip(min=0)
    return caution


def _half_width(scene: Scene, click: Click) -> float:
    """Of the clicked mistake, which ends at the outline or on the way to a contrary click."""
    contrary = (each for each in scene.clicks if each.include != click.include)
    return max(min([scene.reach(click), *(dist(each[:2], click[:2]) / 2 for each in contrary)]), 1)


def _clicks_spent(scene: Scene, click: Click) -> int:
    """The earlier clicks on or around the piece that `click` is about."""
    if not scene.clicks or (box := Box.around(subject(scene.mask, click))) is None:
        return 0
    around = box.widened(max(box.shape) // 2, scene.mask.shape)
    return sum(around.holds(each.row, each.column) for each in scene.clicks)


def after_click(
    scene: Scene, click: Click, weigh: Callable[[Scene, Click], np.ndarray] = _odds
) -> Change:
    shape, sign = scene.mask.shape, 1 if click.include else -1
    already = scene.mask == click.include
    odds = weigh(scene, click)
    odds = ndimage.gaussian_filter(np.where(already, np.maximum(odds, 1), odds), 1)
    opposed, radius = np.zeros(shape, bool), min(_RADIUS, 0.7 * _half_width(scene, click))
    for each in scene.clicks:
        if each.include != click.include:
            opposed[each[:2]] = True
            odds = np.minimum(odds, distances_from(each, shape) - radius)
    odds = np.maximum(odds, radius - distances_from(click, shape))

    region = piece_at((sign * odds > 0) | scene.mask, click)
    where = region & (odds > 0) & ~already
    limit = _CRUMB * np.count_nonzero(region if click.include else where)
    crumbs = _crumbs(~(already | where), ndimage.binary_dilation(where), opposed, limit)
    odds = np.where(already | where, odds, np.minimum(odds, -0.5))
    return Change(sign * np.where(crumbs, 2, odds), where | crumbs)


def _crumbs(rest: np.ndarray, near: np.ndarray, spared: np.ndarray, limit: float) -> np.ndarray:
    """The pieces of `rest` under `limit` pixels that touch `near` and not `spared`."""
    pieces, count = ndimage.label(rest)
    chosen = np.zeros(count + 1, bool)
    chosen[pieces[near]] = True
    chosen[pieces[spared]] = False
    return rest & (chosen & (np.bincount(pieces.ravel()) < limit))[pieces]
