"""Scores on the validation cases, at the network's size."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from segssm.fit.batches import Batches
from segssm.fit.corpus import Entry
from segssm.fit.losses import class_probabilities, segmentation_loss
from segssm.fit.recipe import Recipe
from segssm.fit.team import Team


class Validation(NamedTuple):
    # Without the boundary term, whose changing weight would make epochs incomparable.
    loss: float
    # The mean over cases; a scan is one case.
    dice: float
    cases: int


@torch.no_grad()
def validate(
    network: nn.Module,
    entries: Sequence[Entry],
    batches: Batches,
    recipe: Recipe,
    team: Team,
    heartbeat: Callable[[], None],
) -> Validation:
    """Each case goes to exactly one process, whether or not their numbers divide."""
    own = entries[team.rank :: team.size]
    pairs = [(case, sample) for case, e in enumerate(own) for sample in _samples(e, recipe)]
    # Per case and class: twice the overlap, and the two areas together.
    counts = np.zeros((len(own), len(recipe.classes), 2))
    loss, size = 0.0, recipe.batch_size // team.size
    network.eval()
    for start in range(0, len(pairs), size):
        cases, samples = np.array(pairs[start : start + size]).T
        images, targets = batches.plain(samples)
        logits = network(images)
        loss += len(cases) * segmentation_loss(logits, targets, recipe.loss).item()
        chances, truth = class_probabilities(logits.float()), targets > 0.5
        drawn = (chances == chances.amax(1, keepdim=True)) & (chances.sum(1, keepdim=True) > 0.5)
        areas = drawn.sum((2, 3)) + truth.sum((2, 3))
        np.add.at(counts, cases, torch.stack([2 * (drawn & truth).sum((2, 3)), areas], -1).tolist())
        heartbeat()
    network.train()
    shares = team.gather((loss, len(pairs), sum(map(_dice, counts)), len(own)))
    loss, samples, dice, cases = np.sum(shares, 0).tolist()
    return Validation(loss / samples, dice / cases, round(cases))


def _samples(entry: Entry, recipe: Recipe) -> Sequence[int]:
    """A recipe that trains on no empty slice is not judged on them either."""
    if recipe.data.empty_slices or not entry.summary.labels:
        return entry.samples
    return np.array(entry.samples)[entry.summary.occupied].tolist() or entry.samples


def _dice(counts: np.ndarray) -> float:
    """The mean over the classes that either mask shows; two empty masks agree."""
    shown = counts[counts[:, 1] > 0]
    return float((shown[:, 0] / shown[:, 1]).mean()) if len(shown) else 1.0
