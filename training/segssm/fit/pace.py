"""The learning rate that `rate: auto` stands for."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from segssm.evaluation.metrics import dice
from segssm.fit.corpus import Entry
from segssm.fit.recipe import GENTLE_RATE, Recipe
from segssm.fit.samples import LABEL, PICTURE, SampleStore
from segssm.inference.model import Model
from segssm.study.labels import match_labels

# H-vmunet's head has eight weights, which a lower rate takes most of a short run to grow.
BOLD_RATES = {"hvmunet": 0.008, "s5utis": 0.002, "unet": 0.002}
# The Dice from which a parent knows the target: if its task and classes say so too, and if not.
_KNOWS_ITS_OWN, _KNOWS_ANOTHER = 0.7, 0.9
_SAMPLES = 16


def choose_rate(
    recipe: Recipe, parent: Model | None, entries: Sequence[Entry], store: SampleStore
) -> float:
    """Gentle where the parent already finds the target, and otherwise bold.

    Names alone cannot tell, since masks without class names take the parent's.
    """
    if parent:
        names = [{name.casefold() for name in of.classes.values()} for of in (recipe, parent.card)]
        its_own = names[0] == names[1] and recipe.task in ("", parent.card.task)
        if _skill(parent, recipe, entries, store) >= (
            _KNOWS_ITS_OWN if its_own else _KNOWS_ANOTHER
        ):
            return GENTLE_RATE
    return BOLD_RATES[recipe.network.name]


def _skill(parent: Model, recipe: Recipe, entries: Sequence[Entry], store: SampleStore) -> float:
    """The parent's mean Dice on a spread of the samples that show a target."""
    shown = np.concatenate([np.array(e.samples)[e.summary.occupied] for e in entries])
    samples = store.read(shown[:: -(-len(shown) // _SAMPLES)])
    found = parent.predict_planes(np.ascontiguousarray(samples[:, PICTURE].transpose(0, 2, 3, 1)))
    matched = match_labels(parent.card.classes, recipe.classes)
    labels = tuple(matched[label] for label in parent.card.labels)
    return fmean(
        dice(
            replace(parent.draft_from(one[None], truth.shape), labels=labels).mask,
            truth,
            recipe.classes,
        )
        for one, truth in zip(found, samples[:, LABEL], strict=True)
    )
