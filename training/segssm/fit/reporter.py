"""Keeps status.json, and whoever is watching, up to date. Needs no torch."""

import time
from typing import Any

from segssm.fit.run_folder import RunFolder, Status

_SECONDS_BETWEEN_WRITES = 2


class Watcher:
    """Hears how a run is going. This one ignores it."""

    def say(self, message: str) -> None:
        """A line worth keeping. It never holds the name of a file or a patient."""

    def show(self, status: Status) -> None:
        """Called after every step."""


class Reporter:
    """Without a folder, as in the processes that do not lead, it only keeps the status."""

    def __init__(self, folder: RunFolder | None, watcher: Watcher) -> None:
        self.status = Status(state="preparing")
        self.say = watcher.say
        self._folder, self._watcher = folder, watcher
        self._written = -float("inf")

    def update(self, **changes: Any) -> None:
        before, self.status = self.status, self.status.model_copy(update=changes)
        self._watcher.show(self.status)
        due = time.monotonic() - self._written > _SECONDS_BETWEEN_WRITES
        if self._folder and (due or before.state != self.status.state):
            self._folder.write_status(self.status)
            self._written = time.monotonic()
