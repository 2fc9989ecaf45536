"""A folder of cases under review."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from segssm.errors import InputError
from segssm.study.adding import Added, add_images
from segssm.study.database import Database, create_database, is_study, reporting
from segssm.study.images import Images
from segssm.study.kinds import KINDS
from segssm.study.labels import checked_classes
from segssm.study.masks import Masks
from segssm.study.models import Models
from segssm.study.parts import deal_parts
from segssm.study.records import STATUSES, ApprovedCase, Progress, Status, StudyCase
from segssm.study.removing import remove_cases

CASES = "SELECT *, (SELECT count(*) FROM approvals WHERE case_id = id) AS approved FROM cases"


class Study:
    """Cases, with their `images`, their `masks` and the `models` that draft them.

    Any thread may call any method. A change is on disk when its call returns, and one that cannot
    be saved raises `InputError` and changes nothing. Cases are named by `StudyCase.id`.

        with Study.create("moles", kind="dermoscopy") as study:
            case = study.add(["photos"]).cases[0]
            draft = model.predict(study.images.read(case))
            study.masks.save_draft(case, draft.mask, model="dermoscopy")
            study.masks.approve(case, corrected)
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.folder = database.folder
        self.read_only = database.read_only
        self.images = Images(database)
        self.masks = Masks(database, self.images)
        self.models = Models(database)

    @classmethod
    def create(
        cls,
        folder: str | Path,
        *,
        kind: str,
        classes: Mapping[int, str] | Sequence[str] | None = None,
        user: str | None = None,
    ) -> Self:
        """Start a study in a new or empty folder. A list of `classes` is numbered from 1."""
        folder = Path(folder).expanduser().resolve()
        if kind not in KINDS:
            raise InputError(f"{kind}: not a kind of image; choose from {', '.join(KINDS)}")
        named = checked_classes(classes or [KINDS[kind]])
        with reporting(folder, "create the study"):
            if is_study(folder):
                raise InputError(f"{folder}: there is a study here already")
            folder.mkdir(parents=True, exist_ok=True)
            if any(not each.name.startswith(".") for each in folder.iterdir()):
                raise InputError(f"{folder}: a study needs a new or empty folder")
            create_database(folder, {"kind": kind, "classes": named, "location": str(folder)})
        return cls.open(folder, user=user)

    @classmethod
    def open(cls, folder: str | Path, *, read_only: bool = False, user: str | None = None) -> Self:
        """Open for writing, or raise `StudyLocked`. Any number of readers may be open besides."""
        database = Database(Path(folder).expanduser().resolve(), read_only=read_only, user=user)
        try:
            return cls(database)
        except BaseException:
            database.close()
            raise

    def close(self) -> None:
        """Wait for a save in progress, and let go of the lock."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def cache(self) -> Path:
        """For what can be made again, such as thumbnails. It may not exist yet."""
        return self.folder / "cache"

    @property
    def kind(self) -> str:
        return self.setting("kind")

    @property
    def classes(self) -> dict[int, str]:
        return {int(label): name for label, name in self.setting("classes").items()}

    def set_class(self, name: str, label: int | None = None) -> int:
        """Add a class, or rename the one with `label`. Returns its label."""
        with self.database.transaction():
            classes = self.classes
            label = max(classes) + 1 if label is None else label
            self.set_setting("classes", checked_classes({**classes, label: name}))
        return label

    def setting(self, key: str, default: Any = None) -> Any:
        return self.database.setting(key, default)

    def set_setting(self, key: str, value: Any) -> None:
        """Keep anything that JSON can hold."""
        self.database.set_setting(key, value)

    @property
    def last_case(self) -> int | None:
        """Where to carry on."""
        return self.setting("last_case")

    @last_case.setter
    def last_case(self, case: int) -> None:
        self.set_setting("last_case", case)

    def add(
        self, paths: Iterable[str | Path], *, masks: bool = True, progress: Progress | None = None
    ) -> Added:
        """Add files and folders, and bring in the masks found with them, unapproved.

        Only images with a mask are decoded, after all the cases are in. Adding again is harmless,
        and brings in masks for the cases that still have no hand work.
        """
        return add_images(self, [Path(path) for path in paths], masks, progress)

    def remove(self, cases: Iterable[int]) -> None:
        """Take out cases that were added by mistake: all, or none if one has been worked on."""
        remove_cases(self, list(cases))

    def cases(self) -> list[StudyCase]:
        """Every case, in the order added."""
        return [self._case(row) for row in self.database.rows(f"{CASES} ORDER BY id")]

    def case(self, case: int) -> StudyCase:
        self.database.case_row(case)
        return self._case(self.database.rows(f"{CASES} WHERE id = ?", case)[0])

    def counts(self) -> dict[Status, int]:
        counts = Counter(case.status for case in self.cases())
        return {status: counts[status] for status in STATUSES}

    def mark(self, case: int, mark: Literal["flagged", "skipped"] | None) -> None:
        """Set a case aside, or with None take it back. Marked cases are not trained on."""
        self.database.execute("UPDATE cases SET mark = ? WHERE id = ?", mark, case)

    def set_note(self, case: int, note: str) -> None:
        self.database.execute("UPDATE cases SET note = ? WHERE id = ?", note, case)

    def set_groups(self, groups: Mapping[int, str | None]) -> None:
        """Say which patient or video cases are from. `segssm.study.groups` can work it out."""
        rows = [((group or "").strip() or None, case) for case, group in groups.items()]
        with self.database.transaction() as connection:
            connection.executemany("UPDATE cases SET group_name = ? WHERE id = ?", rows)

    def approved(self, *, settle: bool = True) -> list[ApprovedCase]:
        """The cases that can be trained or scored on, as of one moment, each with its part.

        Parts that were handed out are recorded for good, even by a reader, since a model may now
        learn from them. Without `settle`, this only looks.
        """
        database = self.database
        if settle:
            with reporting(self.folder, "record the study's parts"):
                try:
                    with database.unguarded_transaction("IMMEDIATE") as connection:
                        approved = self.approved(settle=False)
                        connection.executemany(
                            "UPDATE cases SET part = ?1 WHERE id = ?2 AND part IS NOT ?1",
                            [(each.part, each.case.id) for each in approved],
                        )
                    return approved
                except sqlite3.OperationalError as error:
                    # On read-only storage, the model's lineage protects the held-out part instead.
                    if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
                        raise
        with database.unguarded_transaction():
            rows = database.rows(f"{CASES} ORDER BY id")
            usable = {case.id: case for case in map(self._case, rows) if case.is_usable}
            parts = deal_parts(
                rows, usable, {row[0] for row in database.rows("SELECT * FROM seen")}
            )
            return [
                ApprovedCase(
                    case,
                    parts[case.id],
                    None if case.status == "approved" else tuple(self.masks.approvals(case.id)),
                )
                for case in usable.values()
            ]

    def _case(self, row: sqlite3.Row) -> StudyCase:
        shape = tuple(json.loads(row["shape"])) if row["shape"] else None
        return StudyCase(
            id=row["id"],
            name=row["name"],
            image=self.images.locate(row),
            series=row["series"],
            group=row["group_name"],
            status=_status(row, shape[0] if shape and len(shape) == 3 else 1),
            note=row["note"],
            revision=row["revision"],
            model=row["model"],
            uncertainty=row["uncertainty"],
            shape=shape,
            approved_slices=row["approved"],
        )


def _status(row: sqlite3.Row, slices: int) -> Status:
    if row["mark"]:
        return row["mark"]
    if row["approved"] == slices:
        return "approved"
    if row["approved"] or row["hand"] != "[]":
        return "edited"
    return "new" if row["revision"] is None else "draft"
