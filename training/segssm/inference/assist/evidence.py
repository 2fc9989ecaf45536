"""What speaks for and against each pixel after a click: SAM's answers, our model, the mask.

Everything is turned so that positive means "like the clicked pixel", and lengths are relative, so
one judge serves both kinds of click and targets of any size.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from segssm.inference.assist.prompts import Box, Click
from segssm.inference.assist.regions import distances_from, nearest_piece
from segssm.inference.assist.scene import Scene


class Evidence(NamedTuple):
    """Arrays, or with a leading axis and as tensors when the judge is fitted."""

    # SAM's masks as logits: (answers, pixels).
    answers: Any
    # How credible each looks as a whole: (answers, traits).
    traits: Any
    # Everything else: (clues, pixels).
    clues: Any


def subject(mask: np.ndarray, click: Click) -> np.ndarray:
    """The piece of `mask` that `click` is about; empty if it is about something new."""
    region, distance = nearest_piece(mask, click)
    if (box := Box.around(region)) and click.include and distance > 0.75 * max(box.shape):
        return np.zeros_like(region)
    return region


def gather(scene: Scene, click: Click) -> Evidence:
    mask, sign = scene.mask, 1 if click.include else -1
    region = subject(mask, click)
    earlier = [each for each in scene.clicks if not each.include or region[each[:2]]]
    answers, scores = _ask(scene, click, earlier, region)

    area = np.count_nonzero(region) or np.median((answers > 0).sum((1, 2)))
    size = max(float(area) ** 0.5, 8.0)
    reach = min(scene.reach(click), size if region.any() else size / 2)
    away = distances_from(click, mask.shape)
    setting: list[Any] = [
        sign,
        1 / (1 + len(earlier)),
        scene.belief is not None,
        region.any(),
        mask[click[:2]] == click.include,
        reach / size,
        np.log(size / 64) / 2,
    ]
    traits = _traits(scene, click, earlier, region, answers, scores, away / reach)
    clues = [
        *_mask_clues(sign * scene.inside, reach, size),
        *(np.exp(-away / length) for length in (reach, 3 * reach, size / 2)),
        *_earlier_clicks(scene, click, size),
        *_belief_clues(scene, click, sign),
        _likeness(scene, click),
        *(np.full(mask.shape, each, np.float32) for each in setting),
    ]
    return Evidence(
        (sign * answers).clip(-8, 8).reshape(len(answers), -1),
        np.hstack([traits, np.tile(setting, (len(traits), 1))], dtype=np.float32),
        np.array(clues, np.float32).reshape(len(clues), -1),
    )


def _ask(
    scene: Scene, click: Click, earlier: list[Click], region: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """No one way of telling SAM about the mask is always best, so it is asked in several."""
    clicks, inside = [*earlier, click], scene.inside
    anchored = clicks
    if region.any() and not any(each.include for each in earlier):
        core = np.where(region, inside, 0)
        if not click.include:
            core = np.minimum(core, distances_from(click, core.shape) / 2)
        anchored = [Click(*divmod(int(core.argmax()), core.shape[1])), *clicks]
    hint = box = None
    if region.any():
        hint = np.where(region == scene.mask, inside, -np.abs(inside)).clip(-8, 8)
        reached = region.copy()
        reached[click[:2]] |= click.include
        box = Box.around(reached)
    elif scene.belief is not None:
        hint = scene.belief
    replies = scene.ask(anchored), scene.ask(clicks, hint=hint), scene.ask(clicks, box)
    return np.concatenate([each for each, _ in replies]), np.concatenate([s for _, s in replies])


def _traits(
    scene: Scene,
    click: Click,
    earlier: list[Click],
    region: np.ndarray,
    answers: np.ndarray,
    scores: np.ndarray,
    away: np.ndarray,
) -> np.ndarray:
    def sampled(values: np.ndarray) -> np.ndarray:
        return values[..., ::2, ::2].reshape(*values.shape[:-2], -1).astype(np.float32)

    def share(part: np.ndarray) -> np.ndarray:
        return masks @ part / (part.sum() + 1e-3)

    logits, ours, away = sampled(answers), sampled(region), sampled(away)
    masks = (logits > 0).astype(np.float32)
    areas, common = masks.sum(1) + 1, masks @ masks.T
    agreement = common / (areas + areas[:, None] - common)
    chances = ours if scene.belief is None else expit(sampled(scene.belief))
    added, sign = masks * (1 - ours), 1 if click.include else -1
    honoured = [(answers[:, row, column] > 0) == include for row, column, include in earlier]
    count = len(answers)
    return np.column_stack(
        [
            np.eye(count // 4).repeat(4, 0),
            np.tile(np.eye(4), (count // 4, 1)),
            scores,
            (logits > 1).sum(1) / ((logits > -1).sum(1) + 1),
            np.tanh(sign * answers[:, click.row, click.column] / 3),
            np.mean(honoured, 0) if earlier else np.ones(count),
            agreement.mean(1),
            areas / len(ours),
            share(ours),
            masks @ ours / areas,
            share(chances),
            masks @ chances / areas,
            added @ np.sqrt(chances) / (added.sum(1) + 1),
            *(sign * (2 * share((away < far).astype(np.float32)) - 1) for far in (1, 2)),
        ]
    )


def _mask_clues(inside: np.ndarray, reach: float, size: float) -> list[np.ndarray]:
    return [np.sign(inside), *(np.tanh(inside / each) for each in (reach, 3 * reach, size / 4))]


def _earlier_clicks(scene: Scene, click: Click, size: float) -> list[np.ndarray]:
    """How near the nearest click of the same kind is, and of the other."""
    nearest = np.full((2, *scene.mask.shape), np.inf, np.float32)
    for each in scene.clicks:
        kind = nearest[int(each.include != click.include)]
        np.minimum(kind, distances_from(each, kind.shape), out=kind)
    return list(np.exp(-nearest / (size / 5)))


def _belief_clues(scene: Scene, click: Click, sign: int) -> list[np.ndarray]:
    belief = np.zeros(scene.mask.shape, np.float32) if scene.belief is None else sign * scene.belief
    here = belief[click[:2]]
    return [belief / 5, np.tanh((belief - here) / 2), np.full_like(belief, here / 5)]


def _likeness(scene: Scene, click: Click) -> np.ndarray:
    """How alike in colour each pixel and the clicked one are."""
    colours = scene.view.colours
    difference = np.abs(colours - colours[:, click.row, click.column, None, None]).mean(0)
    return np.exp(-difference / 15)
