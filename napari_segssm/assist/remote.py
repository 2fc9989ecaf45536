"""SAM as the window has it: in a worker, from a folder that the user agreed to."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from napari_segssm.state.services import Task
from segssm.inference.assist.prompts import Answers, Question
from segssm.worker.client import CancelledError, Worker


@dataclass(frozen=True)
class RemoteSam:
    """Its calls block, and raise CancelledError once `go_on` says no."""

    worker: Worker
    folder: Path
    # Is told how much of an embedding is done.
    go_on: Callable[[float], bool]

    def embed(self, pixels: np.ndarray, progress: object = None) -> None:
        self._call("embed", pixels=pixels)

    def answer(self, pixels: np.ndarray, *questions: Question) -> Answers:
        points = [each.points.tolist() for each in questions]
        hints = {f"hint{n}": each.hint for n, each in enumerate(questions)}
        return Answers(**self._call("answer", pixels=pixels, points=points, **hints))

    def _call(self, task: str, **fields: object) -> dict[str, np.ndarray]:
        if not self.go_on(0):
            raise CancelledError
        return self.worker.call(
            task, lambda done, total: self.go_on(done / total), folder=str(self.folder), **fields
        )


def download(task: Task) -> Path:
    """A stalled connection reports no progress, so to cancel is to end the worker's process."""

    def progress(done: int, total: int) -> bool:
        task.done, task.total = done, total
        return True

    with ThreadPoolExecutor(1) as thread, closing(Worker("assist_tasks")) as worker:
        reply = thread.submit(worker.call, "download", progress)
        while not wait([reply], timeout=0.1).done:
            if task.cancelled:
                worker.close()
        return Path(reply.result()["folder"])
