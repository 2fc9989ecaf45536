"""Which of the true labels each predicted label is scored against."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from segssm.errors import InputError

# Labels and their names. A label whose name nobody gave has an empty one.
Classes = Mapping[int, str]


@dataclass(frozen=True)
class Matching:
    # From true labels to predicted ones. Other true labels count as background.
    labels: dict[int, int]
    # The predicted labels that are scored, with their names.
    classes: dict[int, str]
    # What the user should know about it.
    notes: tuple[str, ...] = ()

    def translate(self, truth: np.ndarray) -> np.ndarray:
        translated = np.zeros_like(truth)
        for source, target in self.labels.items():
            translated += (truth == source) * np.uint8(target)
        return translated


def match_classes(
    truth: Classes, predicted: Classes, *, chosen: Mapping[int, int] | None, complete: bool
) -> Matching:
    """Match as `chosen`, or else by name, or else one class with one class, or else by number.

    `complete` says that `predicted` are all the classes that could have been predicted, as a
    model's are. Otherwise a true class that was never predicted is a miss, and is scored.
    """
    if chosen:
        _check_known(chosen.keys() - truth.keys(), "the true masks have", truth)
        if complete:
            _check_known(set(chosen.values()) - predicted.keys(), "the model has", predicted)
        return Matching(dict(chosen), _names(chosen, truth, predicted))

    by_name = {name.casefold(): label for label, name in predicted.items() if name}
    named = {
        label: by_name[name.casefold()]
        for label, name in truth.items()
        if name.casefold() in by_name
    }
    if named:
        # Names such as "tumor" and "tumour" differ, but not where all else agrees by number.
        agree = truth.keys() == predicted.keys() and all(a == b for a, b in named.items())
        labels = {label: label for label in truth} if agree else named
    elif len(truth) == len(predicted) == 1:
        labels = dict(zip(truth, predicted, strict=True))
    elif not complete:
        labels = {label: label for label in sorted({*truth, *predicted} or {1})}
    elif truth and not truth.keys() & predicted.keys():
        raise InputError(
            f"The model's classes ({_listed(predicted)}) are not the true masks' "
            f"({_listed(truth)}); pair them with --label TRUE=PREDICTED"
        )
    else:
        labels = {label: label for label in sorted(predicted)}
    classes = _names(labels, truth, predicted)
    return Matching(labels, classes, _notes(labels, classes, truth, predicted))


def _notes(
    labels: dict[int, int], classes: Classes, truth: Classes, predicted: Classes
) -> tuple[str, ...]:
    doubts = []
    if ignored := {label: name for label, name in truth.items() if label not in labels}:
        doubts.append(f"True labels {_listed(ignored)} count as background.")
    if unscored := {label: name for label, name in predicted.items() if label not in classes}:
        doubts.append(f"Predicted labels {_listed(unscored)} are not scored.")
    if missed := {label: name for label, name in classes.items() if label not in predicted}:
        doubts.append(f"Labels {_listed(missed)} were never predicted.")
    if absent := {label: "" for label in labels if label not in truth}:
        doubts.append(f"Labels {_listed(absent)} are in no true mask, so predicting them is wrong.")
    renamed = any(
        a != b or len({truth.get(a, "").casefold(), predicted.get(b, "").casefold()} - {""}) > 1
        for a, b in labels.items()
    )
    if renamed or ignored or unscored:
        pairs = (f"{_listed({a: truth.get(a, '')})} as {classes[b]}" for a, b in labels.items())
        doubts.insert(0, f"Scored true label {', '.join(pairs)}.")
    return (" ".join([*doubts, "To choose, use --label TRUE=PREDICTED."]),) if doubts else ()


def _names(labels: Mapping[int, int], truth: Classes, predicted: Classes) -> dict[int, str]:
    def name(target: int) -> str:
        sources = (truth.get(source) for source, each in labels.items() if each == target)
        return predicted.get(target) or " + ".join(filter(None, sources)) or f"class {target}"

    return {target: name(target) for target in sorted(set(labels.values()))}


def _check_known(unknown: set[int], owner: str, classes: Classes) -> None:
    if unknown:
        raise InputError(f"--label: {owner} no label {min(unknown)}, only {_listed(classes)}")


def _listed(classes: Classes) -> str:
    names = (f"{label} ({name})" if name else f"{label}" for label, name in sorted(classes.items()))
    return ", ".join(names) or "background"
