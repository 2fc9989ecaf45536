"""Bringing images, and the masks that they already have, into a study."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from segssm.errors import InputError
from segssm.evaluation.measurements import labels_of
from segssm.io import Case, read_mask
from segssm.study.images import stamp
from segssm.study.naming import unique_name
from segssm.study.records import Progress

if TYPE_CHECKING:
    from segssm.study.study import Study


@dataclass
class Added:
    # The new cases.
    cases: list[int] = field(default_factory=list)
    # How many of the images were in the study already.
    known: int = 0
    # How many masks were brought in.
    masks: int = 0
    # One line for each image or mask that could not be.
    problems: list[str] = field(default_factory=list)


def add_images(study: Study, paths: list[Path], masks: bool, progress: Progress | None) -> Added:
    found = study.images.find(paths)
    if not found:
        raise InputError(f"{', '.join(map(str, paths))}: no images found")
    added = Added()
    with study.database.writing():
        ids = _insert(study, found, added)
    pending = [(case, each.mask) for case, each in ids.items() if masks and each.mask]
    for done, (case, path) in enumerate(pending):
        if progress:
            progress(done, len(pending))
        if study.masks.protected_slices(case):
            continue
        try:
            mask = read_study_mask(study, case, path)
        except InputError as error:
            added.problems.append(str(error))
            continue
        with study.database.writing():
            # Someone may have started on the case while its files were being read.
            if not study.masks.protected_slices(case):
                study.masks.save_imported(case, mask)
                added.masks += 1
    return added


def read_study_mask(study: Study, case: int, path: Path) -> np.ndarray:
    """A mask file on the case's grid, in the study's labels."""
    mask, classes = read_mask(path, like=study.images.read(case)), study.classes
    labels = set(labels_of(mask))
    if labels == {1} and len(classes) == 1:
        return mask * np.uint8(*classes)
    if unknown := sorted(labels - classes.keys()):
        raise InputError(
            f"{path}: it holds labels that are not among the study's classes "
            f"({', '.join(map(str, unknown))}); add those classes and bring it in again"
        )
    return mask


def _insert(study: Study, found: list[Case], added: Added) -> dict[int, Case]:
    cases = study.cases()
    known = {(case.image, case.series): case.id for case in cases}
    names = {case.name.casefold() for case in cases}
    ids, rows, last = {}, [], max(known.values(), default=0)
    for each in found:
        if case := known.get((each.image, each.series)):
            ids[case] = each
            added.known += 1
            continue
        try:
            size, modified = stamp(each.image)
        except OSError as error:
            added.problems.append(f"{each.image}: {error.strerror}")
            continue
        last += 1
        ids[last] = each
        added.cases.append(last)
        name, place = unique_name(each.name, names), study.images.spell(each.image)
        rows.append((last, name, *place, each.series, size, modified, each.group))
    with study.database.transaction() as connection:
        connection.executemany(
            "INSERT INTO cases (id, name, path, relative, series, size, modified, group_name)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            rows,
        )
    return ids
