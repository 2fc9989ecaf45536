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
        if part in (None, "test") and any(_was_seen(row, seen) for row in family):
            part = "train"
        if part:
            place(family, part)
        elif any(row["id"] in usable for row in family):
            waiting.append(family)

    # Shuffled, because neighbours in a folder are often alike.
    waiting.sort(key=lambda family: hashlib.sha256(family[0]["name"].encode()).digest())
    for index, family in enumerate(waiting):
        total = counts.total() + sum(row["id"] in usable for row in family)
        empty = [part for part in SHARES if not counts[part]]
        choices = empty if len(waiting) - index <= len(empty) else list(SHARES)
        place(family, max(choices, key=lambda part: SHARES[part] * total - counts[part]))
    return parts


def _was_seen(row: sqlite3.Row, seen: Collection[str]) -> bool:
    group = row["group_name"]
    return row["fingerprint"] in seen or bool(group and group_fingerprint(group) in seen)


def _families(rows: Sequence[sqlite3.Row]) -> list[list[sqlite3.Row]]:
    """Sets of cases that must stay together: one patient's, and copies of one image."""
    from scipy.cluster.hierarchy import DisjointSet

    links = DisjointSet(row["id"] for row in rows)
    for column in ("group_name", "fingerprint"):
        first: dict[str, int] = {}
        for row in rows:
            if row[column]:
                links.merge(row["id"], first.setdefault(row[column], row["id"]))
    families = defaultdict(list)
    for row in rows:
        families[links[row["id"]]].append(row)
    return list(families.values())
