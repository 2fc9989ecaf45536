"""What is wrong with the data, said before any time goes into training. Needs no torch."""

import difflib
import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np

from segssm.errors import InputError, InputWarning
from segssm.fit.corpus import Entry, listed, source_of
from segssm.fit.recipe import Recipe
from segssm.io import Dataset


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


def check_datasets(datasets: Sequence[Dataset]) -> None:
    for name, count in Counter(dataset.name for dataset in datasets).items():
        if count > 1:
            raise InputError(f"{count} datasets are called {name}: give each folder its own name")
    for dataset in datasets:
        if not dataset.cases:
            raise InputError(f"{dataset.name} has no image with a mask to train on")
        if dataset.unpaired:
            warn(f"left out files without a partner: {listed(dataset.unpaired)}")


def check_source_names(datasets: Sequence[Dataset], recipe: Recipe, unchanged: Recipe) -> None:
    """A recipe may describe datasets that are absent, but a misspelt name must not pass."""
    names = [dataset.name for dataset in datasets]
    undescribed = [name for name in names if name not in recipe.data.sources]
    for name, source in recipe.data.sources.items():
        if name in names:
            continue
        if name not in unchanged.data.sources:
            raise InputError(f"data.sources.{name} is none of the datasets: {listed(names)}")
        if source.labels and (close := difflib.get_close_matches(name, undescribed, 1)):
            warn(f"the labels in data.sources.{name} are not used: did you mean {close[0]}?")


def settle_classes(
    datasets: Sequence[Dataset], entries: Sequence[Entry], recipe: Recipe, known: dict[int, str]
) -> dict[int, str]:
    """The model's classes. `known` names the labels that no recipe or dataset does."""
    classes = dict(recipe.classes)
    for dataset in [] if classes else datasets:
        relabel = source_of(recipe, dataset.name).labels
        for label, name in dataset.classes.items():
            target = label if relabel is None else relabel.get(label)
            if target and classes.setdefault(target, name).casefold() != name.casefold():
                raise InputError(
                    f"label {target} is both {classes[target]} and, in {dataset.name}, {name}: "
                    "map the labels with data.sources.NAME.labels, or name them with classes"
                )
    found = sorted(frozenset().union(*(entry.summary.labels for entry in entries)))
    if not found:
        raise InputError(f"every mask in {listed([each.name for each in datasets])} is empty")
    if not classes:
        names = known if set(found) == set(known) else {}
        return {label: names.get(label, f"label {label}") for label in found}
    if strays := [entry for entry in entries if entry.summary.labels - classes.keys()]:
        unknown = [label for label in found if label not in classes]
        raise InputError(
            f"unknown labels {listed(unknown, 15)} in {listed([e.case.mask for e in strays], 3)}: "
            f"the classes are {classes}; add to classes, or map with "
            f"data.sources.{strays[0].dataset}.labels"
        )
    return classes


def without_inverted(entries: Sequence[Entry]) -> list[Entry]:
    """Leave out masks that cover the rim and have a hole where their fellows have the target."""
    inverted = []
    for dataset in dict.fromkeys(entry.dataset for entry in entries):
        photos = [e for e in entries if e.dataset == dataset and not e.summary.is_volume]
        framed = [entry for entry in photos if entry.summary.rim > 0.75]
        if len(framed) > len(photos) / 2:
            warn(f"most masks in {dataset} cover the image's rim: are they all inverted?")
        elif framed:
            usual = np.mean([e.summary.sketch[-1] for e in photos if e.summary.rim <= 0.75], 0)
            inverted += [entry for entry in framed if _opposes(entry.summary.sketch[-1], usual)]
    if inverted:
        warn(
            f"left out masks that look inverted: {listed([e.case.mask for e in inverted], 10)} "
            "(--set data.inverted_masks=keep trains on them)"
        )
    return [entry for entry in entries if entry not in inverted]


def _opposes(coverage: np.ndarray, usual: np.ndarray) -> bool:
    if not coverage.std() or not usual.std():
        return False
    return bool(np.corrcoef(coverage.ravel(), usual.ravel())[0, 1] < -0.2)
