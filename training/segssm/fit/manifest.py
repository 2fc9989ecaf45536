"""A folder whose cases are listed, with their groups, parts and trusted slices. Needs no torch."""

import json
from dataclasses import replace
from pathlib import Path

from segssm.errors import InputError
from segssm.io import Case, Dataset
from segssm.io.atomic import atomic_write
from segssm.schema import Schema

FILE_NAME = "segssm-cases.json"


class _Manifest(Schema):
    name: str
    classes: dict[int, str]
    cases: list[Case]


def has_manifest(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


def write_manifest(folder: Path, dataset: Dataset) -> None:
    """Files inside `folder` are listed relative to it, so that it can move."""

    def spelt(path: Path) -> str:
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()

    content = _Manifest(name=dataset.name, classes=dataset.classes, cases=dataset.cases)
    with atomic_write(folder / FILE_NAME) as temporary:
        temporary.write_text(json.dumps(content.model_dump(), indent=1, default=spelt), "utf-8")


def read_manifest(folder: Path) -> Dataset:
    path = folder / FILE_NAME
    try:
        content = _Manifest.model_validate(json.loads(path.read_bytes()))
    except ValueError:
        raise InputError(f"{path}: this list of cases is damaged") from None
    cases = [
        replace(case, image=folder / case.image, mask=folder / case.mask)
        for case in content.cases
        if case.mask
    ]
    return Dataset(content.name, cases, classes=content.classes)
