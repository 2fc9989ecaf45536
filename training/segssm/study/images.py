"""The cases' source images: where they are, and whether they are still the same."""

import json
import os
import sqlite3
from collections import defaultdict
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from segssm.errors import InputError
from segssm.io import Case, Image, find_images, read_image
from segssm.io.fingerprint import image_fingerprint
from segssm.study.database import Database
from segssm.study.errors import ImageChanged, ImageMissing
from segssm.study.records import Progress


def stamp(path: Path) -> tuple[int, int]:
    """The size and latest change of a file, or of the files in a DICOM folder."""
    stats = [each.stat() for each in (path.iterdir() if path.is_dir() else [path])]
    return sum(each.st_size for each in stats), max((each.st_mtime_ns for each in stats), default=0)


class Images:
    """`study.images`. The files are only ever read."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._moved = database.setting("location") != str(database.folder)
        if self._moved and not database.read_only:
            with database.transaction():
                for row in database.rows("SELECT * FROM cases"):
                    self._point(row["id"], self.locate(row))
                database.set_setting("location", str(database.folder))
            self._moved = False

    def read(self, case: int) -> Image:
        """The image; `ImageMissing` or `ImageChanged` unless it is the one the mask was made on."""
        row = self._database.case_row(case)
        image, found = self._read(row)
        if row["fingerprint"] and found == (row["size"], row["modified"]):
            return image
        fingerprint = image_fingerprint(image)
        with self._database.saving:
            row = self._database.case_row(case)
            if row["revision"] is not None and fingerprint != row["fingerprint"]:
                raise ImageChanged(f"{self.locate(row)}: the image changed after its mask was made")
            # Looking must work in a read-only study and on a full disk. Saving tries again.
            with suppress(InputError):
                self._record(case, image, fingerprint, found)
        return image

    def verify(self, case: int) -> None:
        """Raise as `read` would, but without decoding a file that nobody has touched."""
        if not self._is_untouched(self._database.case_row(case)):
            self.read(case)

    def shape(self, case: int) -> tuple[int, ...]:
        """The shape of the case's masks. The first call may have to read the image."""
        row = self._database.case_row(case)
        if row["shape"]:
            return tuple(json.loads(row["shape"]))
        image, found = self._read(row)
        if not self._database.read_only:
            self._record(case, image, image_fingerprint(image), found)
        return image.shape

    def accept_change(self, case: int) -> None:
        """Work on the image as it is now. The mask stays if it still fits, but is not approved."""
        with self._database.writing():
            row = self._database.case_row(case)
            image, found = self._read(row)
            fingerprint = image_fingerprint(image)
            with self._database.transaction() as connection:
                self._record(case, image, fingerprint, found)
                if fingerprint != row["fingerprint"]:
                    connection.execute("DELETE FROM approvals WHERE case_id = ?", (case,))
                if json.dumps(image.shape) != row["shape"]:
                    connection.execute(
                        "UPDATE cases SET revision = NULL, hand = '[]', model = NULL, "
                        "uncertainty = NULL WHERE id = ?",
                        (case,),
                    )

    def missing(self) -> list[int]:
        """The cases whose images are not where they were."""
        rows = self._database.rows("SELECT id, path, relative FROM cases ORDER BY id")
        return [row["id"] for row in rows if not self.locate(row).exists()]

    def relink(self, folder: str | Path, *, progress: Progress | None = None) -> list[int]:
        """Look in `folder` for missing or changed images. Returns the cases that were found.

        An image that has been opened before is recognised by its pixels, even under another name.
        """
        rows = self._database.rows("SELECT * FROM cases ORDER BY id")
        lost = [row for row in rows if not self._is_untouched(row)]
        lost_ids = {row["id"] for row in lost}
        taken = {(self.locate(row), row["series"]) for row in rows if row["id"] not in lost_ids}
        by_name, by_size = defaultdict(list), defaultdict(list)
        for found in self.find([Path(folder)]):
            by_name[found.series or found.image.name].append(found)
            by_size[stamp(found.image)[0]].append(found)

        relinked = []
        for done, row in enumerate(lost):
            if progress:
                progress(done, len(lost))
            old = Path(os.fsdecode(row["relative"]))
            candidates = by_name[row["series"] or old.name]
            if row["fingerprint"]:
                candidates = candidates + by_size[row["size"]]
            for found in sorted(candidates, key=lambda each: -_shared_tail(old, each.image)):
                if (found.image, found.series) not in taken and _is_same_image(row, found):
                    self._point(row["id"], found.image)
                    taken.add((found.image, found.series))
                    relinked.append(row["id"])
                    break
        return relinked

    def find(self, paths: list[Path]) -> list[Case]:
        """The images in `paths`, without the study's own files, which may lie among them."""
        found = find_images([path.expanduser().resolve() for path in paths])
        own = tuple(f"{self._database.folder / name}{os.sep}" for name in ("revisions", "cache"))
        return [each for each in found if not str(each.image).startswith(own)]

    def locate(self, row: sqlite3.Row) -> Path:
        """Where a case's image is: beside the study if the two moved together, else as it was."""
        if self._moved:
            beside = Path(os.path.normpath(self._database.folder / os.fsdecode(row["relative"])))
            if beside.exists():
                return beside
        return Path(os.fsdecode(row["path"]))

    def spell(self, path: Path) -> tuple[bytes, bytes]:
        """The `path` and `relative` columns."""
        on_one_drive = path.is_absolute() and path.drive == self._database.folder.drive
        relative = os.path.relpath(path, self._database.folder) if on_one_drive else str(path)
        return os.fsencode(path), os.fsencode(relative.replace(os.sep, "/"))

    def _point(self, case: int, path: Path) -> None:
        statement = "UPDATE cases SET path = ?, relative = ? WHERE id = ?"
        self._database.execute(statement, *self.spell(path), case)

    def _is_untouched(self, row: sqlite3.Row) -> bool:
        try:
            return stamp(self.locate(row)) == (row["size"], row["modified"])
        except OSError:
            return False

    def _read(self, row: sqlite3.Row) -> tuple[Image, tuple[int, int]]:
        path = self.locate(row)
        try:
            found = stamp(path)
        except OSError as error:
            message = (
                f"{path}: the image cannot be reached ({error.strerror}); relink it if it moved"
            )
            raise ImageMissing(message) from error
        return read_image(path, series=row["series"]), found

    def _record(self, case: int, image: Image, fingerprint: str, found: tuple[int, int]) -> None:
        self._database.execute(
            "UPDATE cases SET fingerprint = ?, shape = ?, size = ?, modified = ? WHERE id = ?",
            *(fingerprint, json.dumps(image.shape), *found, case),
        )


def _shared_tail(one: Path, other: Path) -> int:
    """How many of their last parts two paths have in common."""
    pairs = zip(reversed(one.parts), reversed(other.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _is_same_image(row: sqlite3.Row, found: Case) -> bool:
    if not row["fingerprint"]:
        return stamp(found.image)[0] == row["size"]
    try:
        return image_fingerprint(read_image(found.image, series=found.series)) == row["fingerprint"]
    except InputError:
        return False
