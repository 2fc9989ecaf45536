"""Background work whose results arrive on the window's thread."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from segssm.errors import InputError
from segssm.worker.client import CancelledError, WorkerError

# Runs a function soon on the window's thread. May be called from any thread.
Post = Callable[[Callable[[], Any]], None]


class Lane:
    """One thread that does its jobs in order. Exactly one of a job's callbacks is called."""

    def __init__(self, name: str, post: Post) -> None:
        self._post = post
        self._thread = ThreadPoolExecutor(1, f"segssm-{name}")
        self._closed = False

    def submit[T](
        self, work: Callable[[], T], done: Callable[[T], Any], failed: Callable[[Exception], Any]
    ) -> None:
        if not self._closed:
            # A callback that held its own future would keep whole cases until a full collection.
            self._thread.submit(work).add_done_callback(
                lambda future: self._post(partial(self._end, future, done, failed))
            )

    def close(self, *, wait: bool = False) -> None:
        """Drop the jobs that have not begun, and call nobody back."""
        self._closed = True
        self._thread.shutdown(wait, cancel_futures=True)

    def _end[T](
        self, future: Future[T], done: Callable[[T], Any], failed: Callable[[Exception], Any]
    ) -> None:
        if self._closed:
            return
        error = future.exception()
        if isinstance(error, Exception):
            failed(error)
        else:
            done(future.result())


def describe(error: Exception) -> str:
    """One line for the user. An error that was not written for users is also logged in full."""
    if not isinstance(error, InputError | WorkerError | CancelledError | OSError):
        logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    return str(error).partition("\n")[0] or type(error).__name__
