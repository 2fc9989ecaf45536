"""What outlives any one study or image: the workers, the message line and the job in progress."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from psygnal import Signal

from napari_segssm.state.lane import Lane, Post, describe
from segssm.worker.client import CancelledError, Worker


@dataclass(eq=False)
class Task:
    """A long job that the user watches and may cancel. Its thread writes, the window reads."""

    title: str
    done: int = 0
    total: int = 0
    # For a job whose total is not known.
    fraction: float = 0.0
    cancelled: bool = False

    def progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        if self.cancelled:
            raise CancelledError


class Services:
    changed = Signal()

    def __init__(self, post: Post) -> None:
        self.post = post
        self.worker = Worker()
        self.assist_worker = Worker("assist_tasks")
        self.message = ""
        self.is_error = False
        self.task: Task | None = None
        # What to do about an NVIDIA card that torch cannot use; empty if there is none.
        self.gpu_advice = ""
        self._tasks = Lane("tasks", post)
        self._checks = Lane("checks", post)
        if shutil.which("nvidia-smi"):
            # A worker that fails is reported when a draft is wanted.
            self._checks.submit(partial(self.worker.call, "gpu"), self._on_gpu, lambda _: None)

    def tell(self, message: str, *, error: bool = False) -> None:
        self.message, self.is_error = message, error
        self.changed.emit()

    def report(self, error: Exception) -> None:
        if not isinstance(error, CancelledError):
            self.tell(describe(error), error=True)

    def run[T](
        self,
        title: str,
        work: Callable[[Task], T],
        done: Callable[[T], Any],
        ended: Callable[[], Any] = lambda: None,
    ) -> None:
        """Do one long job in the background. `ended` is called first, however it went."""
        if self.task:
            self.tell(f"Wait for this to finish, or cancel it: {self.task.title}")
            ended()
            return
        self.task = task = Task(title)
        self.tell("")

        def finish(callback: Callable[[Any], Any], outcome: Any) -> None:
            self.task = None
            self.changed.emit()
            ended()
            callback(outcome)

        self._tasks.submit(
            lambda: work(task),
            lambda result: finish(done, result),
            # Closing a study cancels its job, which then fails for want of the study.
            lambda error: finish(self.report, CancelledError() if task.cancelled else error),
        )

    def close(self) -> None:
        if self.task:
            self.task.cancelled = True
        self.worker.close()
        self.assist_worker.close()
        self._tasks.close()
        self._checks.close()

    def _on_gpu(self, reply: dict[str, Any]) -> None:
        self.gpu_advice = reply["advice"] or ""
        self.changed.emit()
