"""Training, validation and held-out parts that stay honest while a study grows and is regrouped.

A case is dealt its part the first time that the parts are handed out, and keeps it. The only
moves are away from the held-out part: when it turns out to share a patient or its very pixels
with a case on the training side, or a model of the study has seen it.
"""

import hashlib
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from segssm.io.case import Part
from segssm.io.fingerprint import group_fingerprint

SHARES: dict[Part, float] = {"train": 0.68, "test": 0.2, "val": 0.12}
MOST_SEEN_FIRST: tuple[Part, ...] = ("train", "val", "test")


def deal_parts(
    rows: Sequence[sqlite3.Row], usable: Collection[int], seen: Collection[str]
) -> dict[int, Part]:
    """The part of each case that is `usable` or has had one. `rows` are all the study's cases."""
    parts: dict[int, Part] = {}
    counts: Counter[Part] = Counter()
    waiting = []

    def place(family: list[sqlite3.Row], part: Part) -> None:
        parts.update({row["id"]: part for row in family if row["part"] or row["id"] in usable})
        counts[part] += sum(row["id"] in usable for row in family)

    for family in _families(rows):
        had = {row["part"] for row in family}
        part = next((part for part in MOST_SEEN_FIRST if part in had), None)
        if not part and not any(row["id"] in usable for row in family):
            continue
        if part in (None, "test") and seen and _was_seen(family, seen):
            part = "train"
        if part:
            place(family, part)
        else:
            waiting.append(family)

    # Shuffled, because neighbours in a folder are often alike.
    waiting.sort(key=lambda family: hashlib.sha256(family[0]["name"].encode()).digest())
    for index, family in enumerate(waiting):
        total = counts.total() + sum(row["id"] in usable for row in family)
        empty = [part for part in SHARES if not counts[part]]
        choices = empty if len(waiting) - index <= len(empty) else list(SHARES)
        place(family, max(choices, key=lambda part: SHARES[part] * total - counts[part]))
    return parts


def _was_seen(family: list[sqlite3.Row], seen: Collection[str]) -> bool:
    groups = {row["group_name"] for row in family} - {None}
    return any(row["fingerprint"] in seen for row in family) or any(
        group_fingerprint(group) in seen for group in groups
    )


def _families(rows: Sequence[sqlite3.Row]) -> list[list[sqlite3.Row]]:
    """Sets of cases that must stay together: one patient's, and copies of one image."""
    leaders = {row["id"]: row["id"] for row in rows}

    def leader(case: int) -> int:
        while leaders[case] != case:
            leaders[case] = leaders[leaders[case]]
            case = leaders[case]
        return case

    first: dict[tuple[str, str], int] = {}
    for row in rows:
        for column in ("group_name", "fingerprint"):
            if row[column]:
                other = first.setdefault((column, row[column].casefold()), row["id"])
                leaders[leader(row["id"])] = leader(other)
    families = defaultdict(list)
    for row in rows:
        families[leader(row["id"])].append(row)
    return list(families.values())
