"""Dividing cases so that no patient, video or copied image lies on two sides. Needs no torch."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from segssm.errors import InputError
from segssm.fit.checks import warn
from segssm.fit.corpus import Entry, listed
from segssm.fit.recipe import Split
from segssm.fit.splits import PARTS, SplitRecord
from segssm.inference.card import Lineage
from segssm.io.case import Part
from segssm.io.fingerprint import group_fingerprint

Parts = dict[Part, list[Entry]]

# In grey levels, for any cell of a sketch. Resizing and JPEG at quality 75 move a cell by up to 5;
# different photos from one fixed camera differ by 30 or more.
_COPY_TOLERANCE = 8


def partition(entries: Sequence[Entry], split: Split, seen: Lineage) -> Parts:
    """Honour the parts that cases come with, draw the rest, and score nothing already `seen`."""
    units = units_of(entries, by_group=split.by == "group")
    images, groups = set(seen.images), set(seen.groups)
    where: dict[Entry, Part] = {}
    free, leaks, stale = [], [], []
    for unit in units:
        declared = [entry.case.part for entry in unit if entry.case.part]
        part: Part = max(declared, key=PARTS.index, default="train")
        if any(
            entry.summary.fingerprint in images
            or (entry.group and group_fingerprint(entry.group) in groups)
            for entry in unit
        ):
            stale += [entry for entry in unit if entry.case.part in ("val", "test")]
            # A test case is never trained on, even when it can no longer be scored.
            if part != "test":
                where |= dict.fromkeys(unit, "train")
            continue
        leaks += [entry for entry in unit if entry.case.part not in (None, part)]
        where |= {entry: part for entry in unit if entry.case.part in (None, part)}
        if part == "train":
            free.append(unit)
    if leaks:
        warn(
            "left out cases that share an image, a patient or a video with a held-out case: "
            + listed([entry.case.image for entry in leaks])
        )
    if stale:
        warn(f"the parent model has seen {len(stale)} held-out cases, so they are not scored")
    _draw(entries, where, free, split)
    parts = {part: [entry for entry in entries if where.get(entry) == part] for part in PARTS}
    if not any(entry.summary.labels for entry in parts["train"]):
        raise InputError("no case with a label is left to train on after holding cases out")
    return parts


def record_of(parts: Parts) -> SplitRecord:
    record: SplitRecord = {}
    for part, entries in parts.items():
        for entry in entries:
            lists = record.setdefault(entry.dataset, {each: [] for each in PARTS})
            lists[part].append(entry.case.name)
    return record


def _draw(
    entries: Sequence[Entry], where: dict[Entry, Part], free: list[list[Entry]], split: Split
) -> None:
    """Move whole units out of training until each dataset has its shares."""

    def lot(unit: list[Entry]) -> bytes:
        first = min(entry.summary.fingerprint for entry in unit)
        return hashlib.sha256(f"{split.seed} {first}".encode()).digest()

    free = sorted(free, key=lot)
    for dataset in dict.fromkeys(entry.dataset for entry in entries):
        own = {entry for entry in entries if entry.dataset == dataset}
        shares: dict[Part, float] = {"val": split.val, "test": split.test}
        if any(entry.case.part for entry in own):
            del shares["test"]
            if split.reuse or any(e.case.part and where.get(e) == "val" for e in own):
                continue
        for part, share in shares.items():
            held = sum(where.get(entry) == part for entry in own)
            labelled = sum(where.get(e) == "train" and bool(e.summary.labels) for e in own)
            for unit in free if share else []:
                members = [entry for entry in unit if entry in own]
                if not members or where[unit[0]] != "train":
                    continue
                # A dataset's own training cases are only ever taken for its own validation.
                if any(entry.case.part and entry not in own for entry in unit):
                    continue
                taken = sum(bool(entry.summary.labels) for entry in members)
                # The first must show the target, and none may take most of what is left.
                wanted = held + len(members) / 2 <= share * len(own) if held else taken > 0
                if wanted and 2 * taken <= labelled:
                    where |= dict.fromkeys(unit, part)
                    held, labelled = held + len(members), labelled - taken


def units_of(entries: Sequence[Entry], *, by_group: bool) -> list[list[Entry]]:
    """Cases that must stay together. Datasets that use one group name mean the same patient."""
    together = DisjointSet(range(len(entries)))
    first: dict[tuple[str, str], int] = {}
    for index, entry in enumerate(entries):
        together.merge(index, first.setdefault(("image", entry.summary.fingerprint), index))
        if by_group and entry.group:
            together.merge(index, first.setdefault(("group", entry.group), index))
    for pair in _copies(entries):
        together.merge(*pair)
    units = defaultdict(list)
    for index, entry in enumerate(entries):
        units[together[index]].append(entry)
    return list(units.values())


def _copies(entries: Sequence[Entry]) -> Iterator[tuple[int, int]]:
    """Pairs that show the same picture, though perhaps resized or compressed again."""
    sketches = np.stack([entry.summary.sketch[:3] for entry in entries])
    # Quadrants narrow the search: compression's errors mostly cancel in their means.
    half = sketches.shape[-1] // 2
    coarse = sketches.reshape(len(entries), 3, 2, half, 2, half).mean((3, 5))
    tree = KDTree(coarse.reshape(len(entries), -1))
    for one, sketch in enumerate(sketches):
        near = np.array(tree.query_ball_point(tree.data[one], _COPY_TOLERANCE / 4, p=np.inf))
        near = near[near > one]
        gaps = np.abs(sketches[near].astype(np.int16) - sketch).max((1, 2, 3))
        yield from ((one, int(other)) for other in near[gaps <= _COPY_TOLERANCE])
