"""The cases on which two models can be compared fairly, and how to tell that they changed."""

import hashlib
from functools import lru_cache
from pathlib import Path

from segssm.inference.model_file import read_card
from segssm.study import Study
from segssm.study.parts import deal_parts
from segssm.study.records import ApprovedCase


def unseen_cases(study: Study, candidate: Path) -> list[ApprovedCase]:
    """The held-out cases, less each whose image or patient the candidate's lineage has seen.

    The study itself holds out nothing that one of its own models has seen.
    """
    approved = study.approved(settle=False)
    parts = {each.case.id: each.part for each in approved}
    rows = study.database.rows("SELECT * FROM cases ORDER BY id")
    dealt = [{**row, "part": parts.get(row["id"], row["part"])} for row in rows]
    after = deal_parts(dealt, parts, _identify(candidate)[1])  # type: ignore[arg-type]
    return [each for each in approved if each.part == after[each.case.id] == "test"]


def evidence_key(study: Study, candidate: Path) -> str:
    """Changes with anything that a comparison rests on: either model, or a held-out mask."""
    current = study.models.current
    cases = [
        (each.case.id, each.case.group, each.case.revision, each.slices)
        for each in unseen_cases(study, candidate)
    ]
    basis = current and current.path.name, _identify(candidate)[0], study.classes, cases
    return hashlib.sha256(repr(basis).encode()).hexdigest()


def _identify(model: Path) -> tuple[str, frozenset[str]]:
    found = model.stat()
    return _read(model, found.st_size, found.st_mtime_ns)


@lru_cache(maxsize=4)
def _read(model: Path, size: int, modified: int) -> tuple[str, frozenset[str]]:
    """The file's hash and its lineage. The cache notices a new file by its size and time."""
    lineage = read_card(model).lineage
    with model.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    return digest, frozenset({*lineage.images, *lineage.groups})
