"""A run's files, and how another program follows them. Needs no torch."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from segssm.errors import InputError
from segssm.io.atomic import atomic_write, patiently
from segssm.schema import Schema

Record = dict[str, Any]


class Status(Schema):
    """What status.json holds."""

    state: Literal["preparing", "training", "finished", "stopped", "failed"]
    # From 0 to 1: of reading the data while preparing, and of training after that.
    progress: float = 0
    seconds_left: float | None = None
    epoch: int = 0
    # The validation Dice of the model that is kept so far.
    dice: float | None = None
    error: str | None = None
    pid: int = 0
    # Seconds since 1970.
    updated: float = 0


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.model = self.path / "model.safetensors"
        self.checkpoint = self.path / "last.safetensors"
        self.recipe = self.path / "recipe.yaml"
        self.split = self.path / "split.json"
        self.environment = self.path / "environment.json"
        self.metrics = self.path / "metrics.jsonl"
        self.curves = self.path / "curves.svg"
        self.status = self.path / "status.json"
        self.stop_request = self.path / "stop"
        self._lock = self.path / "run.lock"

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Keep other runs out. The system releases the lock however this process ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            # Long enough to outlast another program's `is_alive`.
            held = FileLock(self._lock).acquire(timeout=1)
        except Timeout:
            raise InputError(f"{self.path} is in use by a run that is still going") from None
        with held:
            # What `atomic_write` leaves when it is killed.
            for kind in ("safetensors", "json", "jsonl", "yaml", "svg"):
                for leftover in self.path.glob(f".{'[0-9a-f]' * 12}-*.{kind}"):
                    leftover.unlink()
            # A new run honours a request that was made while it was still starting.
            if self.status.exists():
                self.stop_request.unlink(missing_ok=True)
            try:
                yield
            finally:
                self.stop_request.unlink(missing_ok=True)

    def is_alive(self) -> bool:
        if not self._lock.exists():
            return False
        try:
            with FileLock(self._lock).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def request_stop(self) -> None:
        """Ask the run to save its place and end, as Ctrl+C does, on any system."""
        self.path.mkdir(parents=True, exist_ok=True)
        self.stop_request.touch()

    def read_status(self) -> Status | None:
        """None until the run has started. A run that was killed reads as stopped."""
        alive = self.is_alive()
        if not self.status.exists():
            return None
        status = Status.model_validate_json(patiently(self.status.read_bytes))
        if status.state in ("preparing", "training") and not alive and not self.is_alive():
            return status.model_copy(update={"state": "stopped", "seconds_left": None})
        return status

    def read_metrics(self) -> list[Record]:
        if not self.metrics.exists():
            return []
        return [json.loads(line) for line in patiently(self.metrics.read_bytes).splitlines()]

    def write_status(self, status: Status) -> None:
        stamped = status.model_copy(update={"pid": os.getpid(), "updated": time.time()})
        self._publish(self.status, stamped.model_dump_json(indent=2))

    def write_metrics(self, records: list[Record]) -> None:
        from segssm.evaluation.curves import curves_svg

        self._publish(self.metrics, "".join(json.dumps(record) + "\n" for record in records))
        if records:
            self._publish(self.curves, curves_svg(records))

    def write(self, path: Path, text: str) -> None:
        with atomic_write(path) as temporary:
            temporary.write_text(text, encoding="utf-8")

    def _publish(self, path: Path, text: str) -> None:
        # Windows cannot replace a file while a follower reads it, which must not end the run.
        with suppress(PermissionError):
            self.write(path, text)
