"""A study's SQLite file, shared between threads, and the lock that admits one writer."""

import getpass
import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib import resources
from pathlib import Path
from typing import Any

from segssm.errors import InputError
from segssm.io.atomic import atomic_write
from segssm.study.errors import StudyLocked

FILE_NAME = "study.sqlite"
FORMAT_VERSION = 1


def is_study(path: str | Path) -> bool:
    # Unlike Path.is_file, this never raises, whatever was typed or unplugged.
    return os.path.isfile(Path(path) / FILE_NAME)  # noqa: PTH113


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@contextmanager
def reporting(folder: Path, action: str) -> Iterator[None]:
    """Turn a full disk, a read-only folder or a damaged database into a message."""
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{folder}: could not {action} ({cause})") from error


def create_database(folder: Path, settings: Mapping[str, Any]) -> None:
    schema = resources.files(__package__).joinpath("schema.sql").read_text("utf-8")
    with atomic_write(folder / FILE_NAME) as temporary, closing(sqlite3.connect(temporary)) as new:
        new.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION};")
        rows = [(key, json.dumps(value)) for key, value in settings.items()]
        new.executemany("INSERT INTO settings VALUES (?, ?)", rows)
        new.commit()


class Database:
    def __init__(self, folder: Path, *, read_only: bool, user: str | None) -> None:
        if not is_study(folder):
            raise InputError(f"{folder}: not a study (it has no {FILE_NAME})")
        self.folder = folder
        self.read_only = read_only
        self.user = user or _login_name()
        # Held from reading a case's state, through writing its files, to the commit. Readers
        # wait only for the connection, so a slow save never holds them up.
        self.saving = threading.RLock()
        self._in_use = threading.RLock()
        self._writer_lock = None
        with reporting(folder, "open the study"):
            # Readers do not use SQLite's read-only mode, which cannot roll back what a killed
            # writer left. The default journal is kept: unlike WAL, it works on network drives.
            self._connection = sqlite3.connect(
                folder / FILE_NAME, timeout=30, isolation_level=None, check_same_thread=False
            )
        self._connection.row_factory = sqlite3.Row
        try:
            self._check_version()
            self.rows("PRAGMA foreign_keys = ON")
            if not read_only:
                self._writer_lock = _lock(folder)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self.saving, self._in_use:
            self._connection.close()
            if self._writer_lock:
                self._writer_lock.release()

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._in_use, reporting(self.folder, "read the study"):
            return self._connection.execute(query, values).fetchall()

    def case_row(self, case: int) -> sqlite3.Row:
        if rows := self.rows("SELECT * FROM cases WHERE id = ?", case):
            return rows[0]
        raise InputError(f"{self.folder}: there is no case {case}")

    def setting(self, key: str, default: Any = None) -> Any:
        rows = self.rows("SELECT value FROM settings WHERE key = ?", key)
        return json.loads(rows[0]["value"]) if rows else default

    def set_setting(self, key: str, value: Any) -> None:
        self.execute("REPLACE INTO settings VALUES (?, ?)", key, json.dumps(value))

    def execute(self, statement: str, *values: object) -> None:
        with self.transaction() as connection:
            connection.execute(statement, values)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Exclude other saves, and report whatever keeps this one from the disk."""
        if self.read_only:
            raise InputError(f"{self.folder}: the study is open read-only, so nothing was saved")
        with self.saving, reporting(self.folder, "save to the study"):
            yield

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. A transaction inside another is part of it."""
        with self.writing(), self.unguarded_transaction("IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def unguarded_transaction(self, mode: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        """One consistent view of the database, which readers may take too."""
        with self._in_use:
            if self._connection.in_transaction:
                yield self._connection
            else:
                with self._connection:
                    self._connection.execute(f"BEGIN {mode}")
                    yield self._connection

    def _check_version(self) -> None:
        version = self.rows("PRAGMA user_version")[0][0]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.folder}: made by a newer napari-segssm (study format {version}, "
                f"and this one reads up to {FORMAT_VERSION}); please update"
            )
        if version < 1:
            raise InputError(f"{self.folder / FILE_NAME}: not a study's database")


def _lock(folder: Path) -> Any:
    """The operating system holds this lock, so a crash never leaves a stale one."""
    import filelock

    lock = filelock.FileLock(folder / "study.lock", timeout=0, thread_local=False)
    with reporting(folder, "open the study for writing"):
        try:
            lock.acquire()
        except filelock.Timeout:
            raise StudyLocked(
                f"{folder}: the study is open in another window; close it there first"
            ) from None
    return lock


def _login_name() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # A container's user may have no name.
        return "unknown"
