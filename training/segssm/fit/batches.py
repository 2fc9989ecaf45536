"""Which samples each step sees, and what the network gets for them.

Every random choice follows from the seed and the place in the run. So there is no generator
to save, and neither a pause nor the number of processes changes the batches.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from segssm.fit.appearance import change_appearance
from segssm.fit.corpus import Entry
from segssm.fit.geometry import draw_view, warp
from segssm.fit.recipe import Recipe
from segssm.fit.samples import COVERAGE, LABEL, PICTURE, SampleStore
from segssm.inference.closer_look import rescale
from segssm.inference.preprocessing import normalise


def epoch_order(entries: Sequence[Entry], recipe: Recipe, epoch: int) -> np.ndarray:
    """The samples of one epoch, topped up to whole batches so that every step has one shape."""
    rng = np.random.default_rng([recipe.seed, epoch])
    samples = np.concatenate([entry.samples for entry in entries])
    wanted = np.concatenate([e.summary.occupied | (not e.summary.is_volume) for e in entries])
    always, empty = samples[wanted], samples[~wanted]
    extra = math.ceil(recipe.data.empty_slices * len(empty))
    count = len(always) + extra
    length = recipe.batch_size * max(math.ceil(count / recipe.batch_size), recipe.min_epoch_steps)
    rounds = [
        rng.permutation(np.concatenate([always, rng.choice(empty, extra, replace=False)]))
        for _ in range(math.ceil(length / count))
    ]
    return np.concatenate(rounds)[:length]


class Batches:
    """Makes the network's input and its targets, (batch, classes, H, W) from 0 to 1."""

    def __init__(self, store: SampleStore, recipe: Recipe, device: torch.device) -> None:
        self._store, self._recipe, self._device = store, recipe, device
        self._labels = torch.tensor(sorted(recipe.classes), device=device)[:, None, None]
        self._soft = recipe.data.masks == "soft" and len(recipe.classes) == 1

    def plain(self, indices: np.ndarray) -> tuple[Tensor, Tensor]:
        pictures, masks = self._upload(self._store.read(indices))
        pictures, targets = self._shrink(pictures, masks)
        return normalise(pictures, self._recipe.preprocessing), targets

    def augmented(self, indices: np.ndarray, epoch: int, place: int) -> tuple[Tensor, Tensor]:
        """`place` is that of the first sample within the epoch."""
        recipe = self._recipe
        geometry, appearance = recipe.augmentation.geometry, recipe.augmentation.appearance
        samples = self._store.read(indices)
        rngs = [
            np.random.default_rng([recipe.seed, epoch, place + 1 + offset])
            for offset in range(len(samples))
        ]
        views = [draw_view(geometry, s[LABEL], rng) for s, rng in zip(samples, rngs, strict=True)]
        pictures, masks = self._upload(samples)
        # H-vmunet's authors stretch first, so that a rotation's black corners do not set the range.
        scale_first = recipe.preprocessing.scaling == "stretch" and appearance.is_off
        if scale_first:
            pictures = normalise(pictures, recipe.preprocessing)
        # Twice the network's size is enough to keep a shrunken view from shimmering.
        size = tuple(min(recipe.preprocessing.zoom, 2) * side for side in recipe.preprocessing.size)
        warped = warp(pictures, masks, np.stack(views), geometry, soft=self._soft, size=size)
        pictures, targets = self._shrink(*warped)
        if not scale_first:
            change_appearance(pictures, targets, appearance, rngs)
            pictures = normalise(pictures, recipe.preprocessing)
        return pictures, targets

    def _upload(self, samples: np.ndarray) -> tuple[Tensor, Tensor]:
        batch = torch.from_numpy(samples)
        if self._device.type == "cuda":
            batch = batch.pin_memory()
        batch = batch.to(self._device, non_blocking=True)
        return batch[:, PICTURE].float(), batch[:, COVERAGE if self._soft else LABEL, None].float()

    def _shrink(self, pictures: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Pictures and targets at the network's size."""
        size = self._recipe.preprocessing.size
        targets = masks / 255 if self._soft else (masks == self._labels).float()
        return rescale(pictures, size), rescale(targets, size)
