"""One attempt at a better model, kept in STUDY/rounds/NNNN from its start to the decision."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from segssm.errors import InputError
from segssm.fit.run_folder import RunFolder
from segssm.io.atomic import atomic_write
from segssm.schema import Schema
from segssm.study.database import reporting


class Plan(Schema):
    """What was settled when the round began."""

    # The candidate's name.
    name: str
    # False for a model that was trained elsewhere.
    trains: bool
    # The file, in the study's models folder, that training starts from.
    parent: str | None = None
    device: str = "auto"


class Activity(Schema):
    """What the round's job last said of itself."""

    stage: Literal["training", "comparing", "ended"]
    pid: int
    # Of comparing. Training has a status of its own.
    progress: float = 0
    error: str | None = None


class Decision(Schema):
    outcome: Literal["adopted", "discarded"]
    # The candidate's name among the study's models, once adopted.
    model: str | None = None


@dataclass(frozen=True)
class Round:
    folder: Path

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def study(self) -> Path:
        return self.folder.parents[1]

    @property
    def snapshot(self) -> Path:
        return self.folder / "snapshot"

    @property
    def recipe(self) -> Path:
        return self.folder / "recipe.yaml"

    @property
    def run(self) -> RunFolder:
        return RunFolder(self.folder / "run")

    @property
    def candidate(self) -> Path:
        """While training goes on, the best weights so far."""
        return self.run.model

    @property
    def cancel_request(self) -> Path:
        return self.folder / "cancel"

    @property
    def job_lock(self) -> FileLock:
        """The system releases it however the job ends."""
        return FileLock(self.folder / "job.lock")

    @property
    def plan(self) -> Plan:
        plan = self.read(Plan)
        assert plan
        return plan

    @property
    def is_running(self) -> bool:
        return _is_held(self.job_lock)

    @property
    def is_starting(self) -> bool:
        """Whether its first job is about to run."""
        return self.read_activity() is None and _is_held(_start_lock(self.study))

    @property
    def is_trained(self) -> bool:
        status = self.run.read_status()
        return not self.plan.trains or bool(status and status.state == "finished")

    def picture(self, case: int) -> Path:
        """A held-out case with its approved outline and both models'."""
        return self.folder / "pictures" / f"{case:05}.jpg"

    def read[S: Schema](self, kind: type[S]) -> S | None:
        """The round's record of this kind, if it has one."""
        path = self._path(kind)
        try:
            return kind.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            raise InputError(f"{path}: this record is damaged; delete {self.folder}") from None

    def write(self, record: Schema) -> None:
        with atomic_write(self._path(type(record))) as temporary:
            temporary.write_text(record.model_dump_json(indent=1), "utf-8")

    def forget(self, kind: type[Schema]) -> None:
        self._path(kind).unlink(missing_ok=True)

    def read_activity(self) -> Activity | None:
        path = self.folder / "job.jsonl"
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        return Activity.model_validate_json(lines[-1]) if lines else None

    def note_activity(self, activity: Activity, *, first: bool = False) -> None:
        # Appended, since Windows cannot replace a file while the window reads it.
        with (self.folder / "job.jsonl").open("w" if first else "a", encoding="utf-8") as log:
            log.write(activity.model_dump_json() + "\n")

    def close(self, decision: Decision) -> None:
        """Record the decision, and free the space that only resuming and looking needed."""
        self.write(decision)
        self.run.checkpoint.unlink(missing_ok=True)
        for folder in (self.snapshot, self.picture(0).parent):
            shutil.rmtree(folder, ignore_errors=True)

    def _path(self, kind: type[Schema]) -> Path:
        return self.folder / f"{kind.__name__.lower()}.json"


def all_rounds(study: Path) -> list[Round]:
    """Oldest first. A round exists once its plan does, which is written last."""
    plans = (study / "rounds").glob("*/plan.json")
    rounds = [Round(plan.parent) for plan in plans if plan.parent.name.isdecimal()]
    return sorted(rounds, key=lambda each: each.number)


def open_round(study: Path) -> Round | None:
    """The one round that nobody has decided on, if there is one."""
    return next((each for each in all_rounds(study)[-1:] if not each.read(Decision)), None)


def resting_round(study: Path) -> Round:
    """The open round, which must not be at work."""
    if (current := open_round(study)) is None:
        raise InputError(f"{study}: there is no candidate; improve the model first")
    if current.is_running:
        raise InputError(f"{study}: a job is still running; wait for it, or cancel it")
    return current


@contextmanager
def exclusively(study: Path) -> Iterator[None]:
    """Keep a window and a command from starting or deciding rounds at once."""
    with reporting(study, "record the round"):
        (study / "rounds").mkdir(exist_ok=True)
        try:
            held = _start_lock(study).acquire(timeout=30)
        except Timeout:
            raise InputError(f"{study}: another program is starting a job; try again") from None
        with held:
            yield


@contextmanager
def new_round(study: Path) -> Iterator[Round]:
    """A folder for the block to fill, ending with the plan. Use it `exclusively`."""
    if open_round(study):
        earlier = resting_round(study)
        if earlier.candidate.exists():
            raise InputError(f"{study}: adopt or discard the waiting candidate first")
    else:
        earlier = None
    number = max((each.number for each in all_rounds(study)), default=0) + 1
    fresh = Round(study / "rounds" / f"{number:04}")
    # Only a start that was cut short can have left anything here.
    shutil.rmtree(fresh.folder, ignore_errors=True)
    fresh.folder.mkdir()
    try:
        yield fresh
    except BaseException:
        shutil.rmtree(fresh.folder, ignore_errors=True)
        raise
    if earlier:
        earlier.close(Decision(outcome="discarded"))


def _start_lock(study: Path) -> FileLock:
    return FileLock(study / "rounds" / "rounds.lock")


def _is_held(lock: FileLock) -> bool:
    try:
        # Long enough to outlast another program that is asking the same.
        with lock.acquire(timeout=0.05, poll_interval=0.01):
            return False
    except Timeout:
        return True
