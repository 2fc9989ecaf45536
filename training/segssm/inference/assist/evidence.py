"""What speaks for and against each pixel after a click: SAM's answers, our model, the mask.

Everything is turned so that positive means "like the clicked pixel", and lengths are relative, so
one judge serves both kinds of click and targets of any size.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from segssm.inference.assist.mistake import Mistake
from segssm.inference.assist.prompts import Answers, Box, Question
from segssm.inference.assist.regions import distances_from, piece_at

Pixel = tuple[int, int]


class Evidence(NamedTuple):
    """Arrays, or with a leading axis and as tensors when the judge is fitted."""

    # SAM's masks as logits: (answers, pixels).
    answers: Any
    # Their values where the mistake should end: (answers, 1).
    levels: Any
    # How credible each looks as a whole: (traits, answers).
    traits: Any
    # What kind of click this is: (facts, 1).
    setting: Any
    # Everything else: (clues, pixels).
    clues: Any


class _Scale(NamedTuple):
    # The square root of the target's area, and half the width of the mistake.
    size: float
    reach: float
    # In reaches: the distance from the click, and from the outline on the mistake's side.
    away: np.ndarray
    out: np.ndarray
    # The click, where the mistake should end, and as far again.
    spots: tuple[Pixel, Pixel, Pixel]


def gather(mistake: Mistake) -> Evidence:
    scene, sign = mistake.scene, mistake.sign
    logits, scores = _ask(mistake)
    scale = _scale(mistake, logits)
    answers = (sign * logits).clip(-8, 8)
    belief = np.zeros_like(scale.out) if scene.belief is None else sign * scene.belief
    likeness = [_likeness(scene.view.colours, spot) for spot in scale.spots]
    to_clicks = _to_clicks(mistake)
    here, end, _ = scale.spots
    clues = [
        *_place_clues(scale, to_clicks),
        belief / 5,
        np.tanh((belief - belief[here]) / 2),
        np.tanh(belief - belief[end]),
        *likeness,
    ]
    setting = [
        *_setting(mistake, scale),
        *(belief[spot] / 5 for spot in (here, end)),
        *(each[here] for each in likeness[1:]),
        *(np.exp(-each[here] / (3 * scale.reach)) for each in to_clicks),
    ]
    traits = [
        *np.eye(len(scores)),
        scores,
        *_outline_traits(mistake, logits),
        *_change_traits(mistake, scale, answers),
    ]
    return Evidence(
        answers.reshape(len(answers), -1),
        answers[:, *end, None].copy(),
        np.array(traits, np.float32),
        np.array(setting, np.float32)[:, None],
        np.array(clues, np.float32).reshape(len(clues), -1),
    )


def _ask(mistake: Mistake) -> Answers:
    """Given the outline, SAM mends it in detail. Given only its box, SAM can get far from it."""
    scene, subject, click = mistake.scene, mistake.subject, mistake.click
    clicks = [*(each for each in scene.clicks if not each.include or subject[each[:2]]), click]

    def boxing(region: np.ndarray) -> Question:
        region[click[:2]] |= click.include
        return scene.question(clicks, Box.around(region))

    if not subject.any():
        # Something new has no box but that of SAM's own favourite.
        first = scene.ask(scene.question(clicks))
        favourite = piece_at(first.logits[first.scores.argmax()] > 0, click)
        return Answers.joined([first, scene.ask(boxing(favourite))])
    hint = np.where(subject == scene.mask, scene.inside, -np.abs(scene.inside)).clip(-8, 8)
    return scene.ask(scene.question(clicks, hint=hint), boxing(subject.copy()))


def _scale(mistake: Mistake, logits: np.ndarray) -> _Scale:
    area = np.count_nonzero(mistake.subject)
    size = max(float(area or np.median((logits > 0).sum((1, 2)))) ** 0.5, 8.0)
    reach = min(mistake.half_width, size if area else size / 2)
    spots = mistake.click[:2], mistake.across(reach), mistake.across(2 * reach)
    out = mistake.scene.inside * (-mistake.sign / reach)
    return _Scale(size, reach, mistake.away / reach, out, spots)


def _setting(mistake: Mistake, scale: _Scale) -> list[Any]:
    scene, earlier = mistake.scene, mistake.earlier
    size, reach, _, out, (here, end, beyond) = scale
    return [
        mistake.sign,
        scene.belief is not None,
        mistake.subject.any(),
        mistake.already[here],
        1 / (1 + len(earlier)),
        min(len(earlier), 20) / 10,
        np.log(size / 64) / 2,
        np.log(reach / size) / 2 + 1,
        reach / size,
        1 / reach,
        reach / mistake.to_border,
        np.clip(np.log(scene.to_outline(mistake.click) / reach), 0, 2),
        # A mistake is seldom thicker than the one that was mended before it.
        np.tanh(np.log(scene.to_outline(earlier[-1]) / reach)) if earlier else 0,
        np.tanh(out[end] - 2),
        np.tanh(out[beyond] - 3),
    ]


def _place_clues(scale: _Scale, to_clicks: np.ndarray) -> list[np.ndarray]:
    size, reach, away, out, _ = scale
    return [
        *(np.tanh(each) for each in (out, out / 3, out - 2, out * (4 * reach / size))),
        np.tanh(2 * (away - 1)),
        *(np.exp(-away / length) for length in (1, 3, 10, size / (2 * reach))),
        *np.exp(-to_clicks / (size / 5)),
        *np.exp(-to_clicks / (1.5 * reach)),
    ]


def _outline_traits(mistake: Mistake, logits: np.ndarray) -> list[np.ndarray]:
    """How each answer agrees with the others, the mask, our model and the earlier clicks."""
    rough, ours, belief = _sampled(logits), _sampled(mistake.subject), mistake.scene.belief
    chances = ours if belief is None else expit(_sampled(belief))
    masks = (rough > 0).astype(np.float32)
    areas, common, added = masks.sum(1) + 1, masks @ masks.T, masks * (1 - ours)
    honoured = [(logits[:, *each[:2]] > 0) == each.include for each in mistake.earlier]
    return [
        (rough > 1).sum(1) / ((rough > -1).sum(1) + 1),
        (common / (areas + areas[:, None] - common)).mean(1),
        areas / len(ours),
        *(_share(masks, each) for each in (ours, chances)),
        *(masks @ each / areas for each in (ours, chances)),
        added @ np.sqrt(chances) / (added.sum(1) + 1),
        np.mean(honoured, 0) if honoured else np.ones(len(masks)),
    ]


def _change_traits(mistake: Mistake, scale: _Scale, answers: np.ndarray) -> list[np.ndarray]:
    """Whether each answer would mend a mistake with this middle and width, and little else."""
    away, out, free = map(_sampled, (scale.away, scale.out, ~mistake.already))
    alike = (_sampled(answers) > 0).astype(np.float32)
    changes, unit = alike * free, scale.reach**2
    amounts = changes.sum(1) + 1
    offsets = (
        _sampled(np.indices(scale.out.shape)) - np.array(mistake.click[:2], np.float32)[:, None]
    )
    zones = away < 1, (away < 2) & (out < 2), (away < 4) & (out > 2.5)
    return [
        *(np.tanh(answers[:, *spot] / 3) for spot in scale.spots),
        *(_share(changes, zone * free) for zone in zones),
        np.tanh(amounts / (8 * unit)),
        np.tanh(changes @ (out > 2.5) / (2 * unit)),
        np.tanh((1 - alike) @ (out < -2.5) / (2 * unit)),
        np.tanh(2 * np.hypot(*(offsets @ changes.T)) / amounts**1.5),
    ]


def _to_clicks(mistake: Mistake) -> np.ndarray:
    """The distance to the nearest earlier click of the same kind, and of the other."""
    nearest = np.full((2, *mistake.away.shape), np.inf, np.float32)
    for each in mistake.scene.clicks:
        kind = nearest[int(each.include != mistake.click.include)]
        np.minimum(kind, distances_from(each, kind.shape), out=kind)
    return nearest


def _likeness(colours: np.ndarray, spot: Pixel) -> np.ndarray:
    return np.exp(np.abs(colours - colours[:, *spot, None, None]).mean(0) / -15)


def _sampled(values: np.ndarray) -> np.ndarray:
    return values[..., ::2, ::2].reshape(*values.shape[:-2], -1).astype(np.float32)


def _share(masks: np.ndarray, part: np.ndarray) -> np.ndarray:
    return masks @ part / (part.sum() + 1e-3)
