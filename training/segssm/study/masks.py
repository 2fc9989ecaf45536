"""Each case's mask: its revisions, and which of its slices a person approved."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import numpy as np

from segssm.errors import InputError
from segssm.study.database import Database, now
from segssm.study.images import Images
from segssm.study.planes import (
    Planes,
    labels_in,
    planes_from_json,
    planes_to_json,
    read_planes,
    write_planes,
)
from segssm.study.records import Approval, Revision, RevisionKind


class Masks:
    """`study.masks`. A `mask` always covers the whole image, and `slices` are a scan's axial ones.

    A call that fails raises `InputError` and leaves the study as it was, so it can be repeated.
    """

    def __init__(self, database: Database, images: Images) -> None:
        self._database = database
        self._images = images

    def load(self, case: int, revision: int | None = None) -> np.ndarray | None:
        """The current mask, or an earlier revision, as uint8; None if the case has no mask."""
        number = self._database.case_row(case)["revision"] if revision is None else revision
        if number is None:
            return None
        row = self._revision_row(case, number)
        shape = tuple(json.loads(row["shape"]))
        return read_planes(self.folder(case), planes_from_json(row["planes"]), shape)

    def history(self, case: int) -> list[Revision]:
        """Every revision, oldest first."""
        query = "SELECT * FROM revisions WHERE case_id = ? ORDER BY number"
        return [_revision(row) for row in self._database.rows(query, case)]

    def folder(self, case: int) -> Path:
        return self._database.folder / "revisions" / f"{case:05}"

    def files(self, case: int, revision: int) -> dict[int, Path]:
        """A revision's PNG files, by slice. They never change."""
        planes = self._planes(case, revision)
        return {index: self.folder(case) / plane.file for index, plane in planes.items()}

    def save_edit(
        self, case: int, mask: np.ndarray, *, slices: Iterable[int] | None = None
    ) -> Revision | None:
        """Save a person's work; None if nothing changed. Changed slices lose their approval."""
        return self._save(case, mask, "edited", slices)

    def save_imported(self, case: int, mask: np.ndarray) -> Revision | None:
        """Save a mask made elsewhere. It counts as hand work, but is not approved."""
        return self._save(case, mask, "imported", None)

    def save_draft(
        self,
        case: int,
        mask: np.ndarray,
        *,
        model: str,
        uncertainty: float | None = None,
        slices: Iterable[int] | None = None,
        replace_hand_work: bool = False,
    ) -> Revision | None:
        """Save a model's mask, except in `protected_slices`; None if that changes nothing.

        `replace_hand_work` is for when the user asked for just that. Their work stays in `history`.
        """
        with self._database.writing():
            wanted = self._slices(case, slices)
            if not replace_hand_work:
                wanted -= self.protected_slices(case)
            return self._save(case, mask, "draft", wanted, model, uncertainty) if wanted else None

    def restore(self, case: int, revision: int) -> Revision | None:
        """Make an earlier revision current again, as a new one. It counts as hand work."""
        mask = self.load(case, revision)
        assert mask is not None
        model = self._revision_row(case, revision)["model"]
        return self._save(case, mask, "restored", None, model)

    def protected_slices(self, case: int) -> set[int]:
        """The slices that a person edited or approved: {0} for such a photo."""
        return {*json.loads(self._database.case_row(case)["hand"]), *self.approvals(case)}

    def approvals(self, case: int) -> dict[int, Approval]:
        """Who approved each approved slice, and when."""
        query = "SELECT * FROM approvals WHERE case_id = ? ORDER BY slice"
        return {
            row["slice"]: Approval(row["revision"], row["author"], _time(row))
            for row in self._database.rows(query, case)
        }

    def approve(
        self, case: int, mask: np.ndarray | None = None, *, slices: Iterable[int] | None = None
    ) -> None:
        """Approve the whole mask or some slices, and lift a flag or skip.

        Pass the `mask` on screen. It is saved first if it differs, so that a draft which arrived
        in the meantime is never approved unseen.
        """
        database = self._database
        with database.writing():
            if mask is not None:
                self.save_edit(case, mask)
            row, wanted = database.case_row(case), self._slices(case, slices)
            if row["revision"] is None:
                raise InputError(f"{row['name']}: there is no mask to approve")
            planes = self._planes(case, row["revision"])
            labels = labels_in(planes[index] for index in wanted & planes.keys())
            if unknown := set(labels) - set(map(int, database.setting("classes"))):
                raise InputError(
                    f"{row['name']}: label {min(unknown)} is not one of the study's classes; "
                    "erase it or add the class, then approve"
                )
            with database.transaction() as connection:
                connection.executemany(
                    "INSERT OR IGNORE INTO approvals VALUES (?, ?, ?, ?, ?)",
                    [(case, index, row["revision"], database.user, now()) for index in wanted],
                )
                connection.execute("UPDATE cases SET mark = NULL WHERE id = ?", (case,))

    def approve_empty(self, case: int, *, slices: Iterable[int] | None = None) -> None:
        """Record the answer "nothing to segment here", for the whole image or some slices."""
        with self._database.writing():
            wanted = self._slices(case, slices)
            self.save_edit(case, np.zeros(self._images.shape(case), np.uint8), slices=wanted)
            self.approve(case, slices=wanted)

    def _save(
        self,
        case: int,
        mask: np.ndarray,
        kind: RevisionKind,
        slices: Iterable[int] | None,
        model: str | None = None,
        uncertainty: float | None = None,
    ) -> Revision | None:
        database = self._database
        with database.writing():
            shape, wanted = self._images.shape(case), self._slices(case, slices)
            row = database.case_row(case)
            _check_mask(row["name"], mask, shape)
            before = self._planes(case, row["revision"])
            query = "SELECT coalesce(max(number), 0) + 1 FROM revisions WHERE case_id = ?"
            number = database.rows(query, case)[0][0]
            (database.folder / "revisions").mkdir(exist_ok=True)
            after = write_planes(self.folder(case), number, mask, sorted(wanted), before)
            changed = {index for index in wanted if before.get(index) != after.get(index)}

            hand = set(json.loads(row["hand"]))
            if kind == "draft":
                news = changed or hand & wanted or model != row["model"]
                hand -= wanted
            else:
                claimed = wanted if kind == "imported" else changed
                news = changed or claimed - hand
                hand |= claimed
                uncertainty = row["uncertainty"]
                model = row["model"] if kind == "edited" else model
            if not news and row["revision"] is not None:
                return None

            with database.transaction() as connection:
                what = json.dumps(shape), json.dumps(sorted(changed)), planes_to_json(after)
                connection.execute(
                    "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (case, number, kind, database.user, now(), model, *what),
                )
                connection.execute(
                    "UPDATE cases SET revision = ?, hand = ?, model = ?, "
                    "uncertainty = ? WHERE id = ?",
                    (number, json.dumps(sorted(hand)), model, _plain(uncertainty), case),
                )
                self._clear_approvals(case, changed)
            return _revision(self._revision_row(case, number))

    def _clear_approvals(self, case: int, slices: set[int]) -> None:
        with self._database.transaction() as connection:
            connection.executemany(
                "DELETE FROM approvals WHERE case_id = ? AND slice = ?",
                [(case, index) for index in slices],
            )

    def _slices(self, case: int, slices: Iterable[int] | None) -> set[int]:
        shape = self._images.shape(case)
        every = set(range(shape[0] if len(shape) == 3 else 1))
        wanted = every if slices is None else set(map(int, slices))
        if outside := wanted - every:
            name = self._database.case_row(case)["name"]
            raise InputError(f"{name}: there is no slice {min(outside)}")
        return wanted

    def _planes(self, case: int, number: int | None) -> Planes:
        if number is None:
            return {}
        return planes_from_json(self._revision_row(case, number)["planes"])

    def _revision_row(self, case: int, number: int) -> sqlite3.Row:
        query = "SELECT * FROM revisions WHERE case_id = ? AND number = ?"
        if rows := self._database.rows(query, case, number):
            return rows[0]
        raise InputError(f"{self._database.case_row(case)['name']}: there is no revision {number}")


def _check_mask(name: str, mask: np.ndarray, shape: tuple[int, ...]) -> None:
    if mask.shape != shape:
        raise InputError(f"{name}: a mask of shape {mask.shape} does not fit the image's {shape}")
    if mask.dtype != np.uint8 and (
        mask.dtype.kind not in "biu" or mask.min() < 0 or mask.max() > 255
    ):
        raise InputError(f"{name}: a mask's labels must be whole numbers from 0 to 255")


def _plain(number: float | None) -> float | None:
    # SQLite would store one of NumPy's numbers as its bytes.
    return None if number is None else float(number)


def _time(row: sqlite3.Row) -> datetime:
    return datetime.fromisoformat(row["time"])


def _revision(row: sqlite3.Row) -> Revision:
    return Revision(
        case=row["case_id"],
        number=row["number"],
        kind=row["kind"],
        author=row["author"],
        time=_time(row),
        model=row["model"],
        changed=tuple(json.loads(row["changed"])),
        labels=labels_in(planes_from_json(row["planes"]).values()),
    )
