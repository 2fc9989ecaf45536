"""From datasets to the parts of a run, drawn afresh or as recorded. Needs no torch."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from segssm.errors import InputError
from segssm.fit.checks import warn
from segssm.fit.corpus import Entry, listed
from segssm.fit.partition import Parts
from segssm.fit.recipe import Recipe
from segssm.fit.splits import PARTS, SplitRecord, recorded_parts
from segssm.io import Dataset


def as_recorded(
    datasets: Sequence[Dataset], record: SplitRecord, origin: Path, *, with_test: bool
) -> list[Dataset]:
    """Only the cases that `record` lists, each in its recorded part."""
    narrowed = []
    for dataset in datasets:
        parts = recorded_parts(record, dataset, origin)
        if unlisted := [case for case in dataset.cases if case.name not in parts]:
            warn(f"left out {len(unlisted)} cases of {dataset.name} that {origin} does not list")
        parts = {name: part for name, part in parts.items() if with_test or part != "test"}
        if missing := sorted(parts.keys() - {case.name for case in dataset.cases}):
            raise InputError(f"{dataset.name} lacks cases that {origin} lists: {listed(missing)}")
        cases = [replace(c, part=parts[c.name]) for c in dataset.cases if c.name in parts]
        narrowed.append(replace(dataset, cases=cases))
    return narrowed


def declared_parts(entries: Sequence[Entry]) -> Parts:
    return {part: [entry for entry in entries if entry.case.part == part] for part in PARTS}


def data_digest(parts: Parts) -> str:
    digests = [[entry.summary.digest for entry in parts[part]] for part in PARTS[:2]]
    return hashlib.sha256(repr(digests).encode()).hexdigest()


def review_parts(parts: Parts, recipe: Recipe) -> None:
    """Warn of whatever makes the scores mean less than they seem to."""
    if not parts["val"]:
        warn("no case is free for validation, so the last weights are kept, without a score")
    elif recipe.split.by == "frame" and any(entry.case.group for entry in parts["val"]):
        warn("split.by=frame puts a patient or video on both sides, which inflates every score")
    elif any(not (e.group or e.case.part) for e in parts["val"]):
        warn("images without a group count as separate patients; if some are not, add groups.csv")
    trained = frozenset().union(*(entry.summary.labels for entry in parts["train"]))
    if unseen := [name for label, name in recipe.classes.items() if label not in trained]:
        warn(f"no training mask shows {listed(unseen)}, so the model cannot learn it")
