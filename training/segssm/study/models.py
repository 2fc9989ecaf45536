"""The models that a study has used, and which one drafts now."""

import filecmp
import hashlib
import shutil
import sqlite3
from datetime import datetime
from pathlib import Path

from segssm.errors import InputError
from segssm.io.atomic import atomic_write
from segssm.study.database import Database, now
from segssm.study.naming import unique_name
from segssm.study.records import Adoption, StudyModel


class Models:
    """`study.models`. Files are copied in and never removed, so any model can be adopted again."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StudyModel]:
        """Oldest first."""
        return [
            self._model(row) for row in self._database.rows("SELECT * FROM models ORDER BY rowid")
        ]

    def get(self, name: str) -> StudyModel:
        if rows := self._database.rows("SELECT * FROM models WHERE name = ?", name):
            return self._model(rows[0])
        names = ", ".join(model.name for model in self.all()) or "none"
        raise InputError(f"{self._database.folder}: no model is called {name} (it has {names})")

    @property
    def current(self) -> StudyModel | None:
        history = self.history()
        return self.get(history[-1].model) if history else None

    def add(self, model: str | Path, *, name: str | None = None) -> StudyModel:
        """Copy in a model file or a starter model, unless it is here. This does not adopt it."""
        from segssm.inference.model_file import read_card, resolve_model

        source = resolve_model(model)
        card, database = read_card(source), self._database
        with source.open("rb") as stream:
            file = f"{hashlib.file_digest(stream, 'sha256').hexdigest()[:16]}.safetensors"
        target = database.folder / "models" / file
        with database.writing():
            if not (target.exists() and filecmp.cmp(source, target, shallow=False)):
                with atomic_write(target) as temporary:
                    shutil.copyfile(source, temporary)
            if rows := database.rows("SELECT * FROM models WHERE file = ?", file):
                return self._model(rows[0])
            name = unique_name(name or card.name, {each.name.casefold() for each in self.all()})
            seen = [(each,) for each in (*card.lineage.images, *card.lineage.groups)]
            with database.transaction() as connection:
                connection.execute("INSERT INTO models VALUES (?, ?, ?)", (name, file, now()))
                connection.executemany("INSERT OR IGNORE INTO seen VALUES (?)", seen)
        return self.get(name)

    def adopt(self, name: str) -> None:
        """Make one of the study's models the current one. No mask changes."""
        if self.get(name) != self.current:
            statement = "INSERT INTO adoptions (model, author, time) VALUES (?, ?, ?)"
            self._database.execute(statement, name, self._database.user, now())

    def history(self) -> list[Adoption]:
        """Each change of the current model, oldest first."""
        return [
            Adoption(row["model"], row["author"], datetime.fromisoformat(row["time"]))
            for row in self._database.rows("SELECT * FROM adoptions ORDER BY id")
        ]

    def _model(self, row: sqlite3.Row) -> StudyModel:
        path = self._database.folder / "models" / row["file"]
        return StudyModel(row["name"], path, datetime.fromisoformat(row["time"]))
