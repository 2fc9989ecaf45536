"""Ways to tell which patient or video each case is from. `Study.set_groups` applies the answer."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from segssm.errors import InputError
from segssm.io.formats import split_suffix
from segssm.io.groups import GroupTable
from segssm.study.records import StudyCase

WILDCARDS = {"{group}": "(.+?)", "*": ".*", "?": "."}
MOST_WILDCARDS = 5


def groups_from_pattern(cases: Sequence[StudyCase], pattern: str) -> dict[int, str]:
    """Groups for the cases whose file name fits, with or without its ending.

    `{group}_*` puts P017_left_2.jpg in P017. `*` stands for any text and `?` for one character.
    """
    if pattern.count("{group}") != 1:
        raise InputError(f"{pattern}: a pattern needs {{group}} exactly once, as in {{group}}_*")
    if pattern.count("*") > MOST_WILDCARDS:
        raise InputError(f"{pattern}: a pattern can have at most {MOST_WILDCARDS} stars")
    pieces = re.split(r"(\{group\}|\*|\?)", pattern)
    text = "".join(WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
    expression = re.compile(rf"{text}(?:\.nii\.gz|\.[a-z]\w*)?", re.IGNORECASE)
    matches = {case.id: expression.fullmatch(case.image.name) for case in cases}
    return {case: match[1] for case, match in matches.items() if match}


def groups_from_folders(cases: Sequence[StudyCase]) -> dict[int, str]:
    """One group for each subfolder of the folder that holds all the cases."""
    levels = zip(*(case.image.parent.parts for case in cases), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return {
        case.id: parts[0]
        for case in cases
        if (parts := (case.image if case.series else case.image.parent).parts[depth:])
    }


def groups_from_table(cases: Sequence[StudyCase], path: str | Path) -> dict[int, str]:
    """Groups for the cases that a CSV file lists under the columns "case" and "group"."""
    table = GroupTable(Path(path))
    groups = {
        case.id: table.group_of(case.image.parts[1:-1], *split_suffix(case.image.name), case.name)
        for case in cases
    }
    return {case: group for case, group in groups.items() if group}
