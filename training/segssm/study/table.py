"""Cases and their measurements as a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from segssm.evaluation.measurements import Measurement
from segssm.study.records import StudyCase
from segssm.study.study import Study

COLUMNS = (
    *("case", "image", "group", "status", "note", "revision", "model"),
    *("approved_by", "approved_at", "label", "class", "pixels", "unit", "area"),
    *("longest_diameter", "volume_ml", "mean_hu", "mean_red", "mean_green", "mean_blue"),
)
Row = Mapping[str, object]


def case_rows(
    study: Study, case: StudyCase, measurements: Mapping[int, Measurement] | None
) -> Iterator[Row]:
    """One row per class, or a single one without measurements if the case has none."""
    row: dict[str, object] = {
        "case": case.name,
        "image": str(case.image),
        "group": case.group,
        "status": case.status,
        "note": case.note,
        "revision": case.revision,
        "model": case.model,
    }
    if case.status == "approved" and (approvals := study.masks.approvals(case.id)):
        last = max(approvals.values(), key=lambda approval: approval.time)
        row |= {"approved_by": last.author, "approved_at": last.time.isoformat(timespec="seconds")}
    if measurements is None:
        yield row
        return
    classes = study.classes
    for label in sorted(classes.keys() | measurements.keys()):
        yield row | {"label": label, "class": classes.get(label)} | _cells(measurements.get(label))


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    # Excel takes a file without the byte-order mark for the system's own encoding.
    with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as stream:
        writer = csv.DictWriter(stream, columns)
        writer.writeheader()
        writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)


def _cells(measurement: Measurement | None) -> dict[str, object]:
    if measurement is None:
        return {"pixels": 0, "area": 0, "longest_diameter": 0}
    cells = dict(vars(measurement))
    colour = cells.pop("mean_colour") or ()
    return cells | dict(zip(("mean_red", "mean_green", "mean_blue"), colour, strict=False))


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return round(value, 3) if isinstance(value, float) else value
