"""Recorded splits, and choosing cases by them. Needs no torch."""

from pathlib import Path
from typing import get_args

from pydantic import TypeAdapter, ValidationError

from segssm.errors import InputError
from segssm.io import Case, Dataset
from segssm.io.case import Part

PARTS: tuple[Part, ...] = get_args(Part)

# The names of the cases, by dataset and part: what split.json holds.
SplitRecord = dict[str, dict[Part, list[str]]]


def read_split(path: Path) -> SplitRecord:
    """A split.json, or the one in a run folder."""
    path = path / "split.json" if path.is_dir() else path
    try:
        return TypeAdapter(SplitRecord).validate_json(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except ValidationError:
        raise InputError(f"{path} is not a split that `segssm train` recorded") from None


def recorded_parts(record: SplitRecord, dataset: Dataset, origin: Path) -> dict[str, Part]:
    """The part of each case that `record` places. The dataset's folder may have been renamed."""
    present = {case.name for case in dataset.cases}
    tables = {
        name: {case: part for part, cases in parts.items() for case in cases}
        for name, parts in record.items()
    }
    if dataset.name in tables:
        return tables[dataset.name]
    matching = [table for table in tables.values() if table and table.keys() <= present]
    if len(matching) != 1:
        raise InputError(f"{origin} splits {', '.join(record)}, not {dataset.name}")
    return matching[0]


def select_cases(dataset: Dataset, split: str) -> list[Case]:
    """The cases of a part that the dataset defines ("test"), or a run ("RUN/split.json:test")."""
    if split in PARTS:
        if cases := [case for case in dataset.cases if case.part == split]:
            return cases
        raise InputError(
            f"{dataset.name} has no {split} part of its own: "
            f"name a run's, as in --split RUN/split.json:{split}"
        )
    file, _, part = split.rpartition(":")
    if part not in PARTS:
        if not Path(split).exists():
            raise InputError(f"--split {split}: expected train, val, test or RUN/split.json:PART")
        file, part = split, "test"
    parts = recorded_parts(read_split(Path(file)), dataset, Path(file))
    wanted = {name for name, where in parts.items() if where == part}
    if not wanted:
        raise InputError(f"{file} has no {part} cases of {dataset.name}")
    if missing := sorted(wanted - {case.name for case in dataset.cases}):
        raise InputError(f"{dataset.name} lacks {len(missing)} cases of {file}, as {missing[0]}")
    return [case for case in dataset.cases if case.name in wanted]
