"""A study's classes: how they are named and numbered, and how a model's map onto them."""

import re
from collections.abc import Iterable, Mapping, Sequence

from segssm.errors import InputError


def parse_classes(entries: Iterable[str]) -> dict[int, str]:
    """Classes count from 1, and "6=liver" gives one the number that existing masks use."""
    classes: dict[int, str] = {}
    label = 0
    for entry in filter(None, map(str.strip, entries)):
        numbered = re.fullmatch(r"(\d{1,9})\s*=\s*(.*)", entry)
        label = int(numbered[1]) if numbered else label + 1
        if label in classes:
            raise InputError(f"{entry}: number {label} is already taken by {classes[label]}")
        classes[label] = numbered[2] if numbered else entry
    return classes


def checked_classes(classes: Mapping[int, str] | Sequence[str]) -> dict[int, str]:
    pairs = classes.items() if isinstance(classes, Mapping) else enumerate(classes, 1)
    named = {int(label): name.strip() for label, name in sorted(pairs)}
    folded = [name.casefold() for name in named.values()]
    for label, name in named.items():
        if not 1 <= label <= 255:
            raise InputError(f"{name}: a class's label must be from 1 to 255, not {label}")
        if not name or name.casefold() == "background":
            raise InputError(f"Class {label} needs a name, other than background")
        if folded.count(name.casefold()) > 1:
            raise InputError(f"{name}: two classes cannot have the same name")
    return named


def match_labels(model: Mapping[int, str], wanted: Mapping[int, str]) -> dict[int, int]:
    """The user's label for each of a model's; 0 for a class that they do not have.

    Names decide first, since a study may well call the liver 1 and the spleen 2.
    """
    by_name = {name.casefold(): label for label, name in wanted.items()}
    matched = {label: by_name.get(name.casefold(), 0) for label, name in model.items()}
    if any(matched.values()):
        return matched
    if len(model) == 1:
        return dict.fromkeys(model, min(wanted))
    return {label: label if label in wanted else 0 for label in model}
