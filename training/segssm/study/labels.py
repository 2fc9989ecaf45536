"""How a model's classes map onto a study's."""

from collections.abc import Mapping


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
