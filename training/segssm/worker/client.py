"""The window's side of the worker. Calls block, so make them on a background thread."""

import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Literal

from segssm.errors import InputError
from segssm.inference.cleanup import Cleanup
from segssm.inference.draft import Draft
from segssm.io import Image
from segssm.worker.protocol import Message, receive, send

# Is told the work done and its total, and answers whether to go on.
Progress = Callable[[int, int], bool]


class WorkerError(Exception):
    """The model failed for a reason other than its input, such as running out of memory."""


class CancelledError(Exception):
    """The caller's `progress` said to stop, or the worker was closed."""


class Worker:
    """Starts its process on first use, and again whenever that process has died."""

    def __init__(self, tasks: Literal["tasks", "assist_tasks"] = "tasks") -> None:
        self._tasks = tasks
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._one_call = threading.Lock()
        self._lifetime = threading.Lock()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def start(self) -> None:
        """Get torch loading ahead of the first call. Does not block."""
        if self._process is None:
            self._running()

    def predict(
        self,
        model: str,
        image: Image,
        *,
        slices: Sequence[int] | None = None,
        progress: Progress | None = None,
    ) -> Draft:
        reply = self.call(
            "predict",
            progress,
            model=model,
            pixels=image.pixels,
            path=str(image.path) if image.path else None,
            spacing=[float(step) for step in image.spacing] if image.spacing else None,
            affine=image.affine,
            slices=slices,
        )
        cleanup = Cleanup(**reply["cleanup"])
        return Draft(reply["probabilities"], tuple(reply["labels"]), image.shape, cleanup)

    def call(self, task: str, progress: Progress | None = None, **fields: Any) -> Message:
        """Run one of the `TASKS`. A process that dies is replaced, and asked once more."""
        with self._one_call:
            for _ in range(2):
                process = self._running()
                try:
                    return _converse(process, {"task": task, **fields}, progress)
                except EOFError, OSError:
                    _end(process)
            if self._closed:
                raise CancelledError
            raise WorkerError("The model stopped unexpectedly. The computer may be out of memory.")

    def close(self) -> None:
        """End the process, even in the middle of a call."""
        with self._lifetime:
            self._closed = True
            if self._process:
                self._process.kill()
        with self._one_call:
            if self._process:
                _end(self._process)

    def _running(self) -> subprocess.Popen[bytes]:
        with self._lifetime:
            if self._closed:
                raise CancelledError
            if self._process and self._process.poll() is not None:
                _end(self._process)
                self._process = None
            if self._process is None:
                # -m never re-runs the user's script; -P keeps their folder off the import path.
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "segssm.worker", self._tasks],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
                    | getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
                )
            return self._process


def _converse(
    process: subprocess.Popen[bytes], request: Message, progress: Progress | None
) -> Message:
    assert process.stdin
    send(process.stdin, request)
    while "progress" in (reply := receive(process.stdout)):
        send(process.stdin, {"cancel": progress is not None and not progress(*reply["progress"])})
    if "cancelled" in reply:
        raise CancelledError
    if "input_error" in reply:
        raise InputError(reply["input_error"])
    if "failure" in reply:
        raise WorkerError(f"The model failed: {reply['failure']}")
    return reply


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
