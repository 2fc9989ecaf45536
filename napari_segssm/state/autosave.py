"""Writes that reach the disk in order, and edits that are kept until they do."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from psygnal import Signal

from napari_segssm.state.lane import Lane, Post, describe

RETRY_SECONDS = 2


@dataclass(eq=False)
class Write:
    # Runs on the writer's thread; `done` gets its result on the window's.
    work: Callable[[], Any]
    done: Callable[[Any], Any] = lambda _: None
    # The case that it concerns.
    case: object = None
    # Only edits have one: it puts the mask somewhere else while `work` keeps failing.
    rescue: Callable[[], Any] | None = None
    # A later edit of the same case makes this one needless.
    replaceable: bool = False
    result: Any = None
    error: Exception | None = None
    finished: bool = False


class Autosave:
    """An edit that fails holds up the queue and is tried again. Other writes fail just once."""

    changed = Signal()
    refused = Signal(Exception)

    def __init__(self, post: Post) -> None:
        # Why edits are not reaching the disk; empty while they are.
        self.problem = ""
        self._lane = Lane("autosave", post)
        self._queue: list[Write] = []
        self._in_hand: list[Write] = []
        self._retry_at = 0.0

    @property
    def idle(self) -> bool:
        return not self._queue

    def holds(self, case: object) -> bool:
        return any(write.case == case for write in self._queue)

    def add(self, write: Write) -> None:
        last = self._queue[-1] if self._queue else None
        supersedes = last and last.replaceable and write.replaceable and last.case == write.case
        if supersedes and last not in self._in_hand:
            self._queue.pop()
        self._queue.append(write)
        self.resume()

    def then(self, callback: Callable[[], Any]) -> None:
        """Call back once everything added so far is on disk."""
        self.add(Write(lambda: None, lambda _: callback()))

    def drop_failing(self) -> None:
        """Give up on the edits that cannot be written, because they are going elsewhere."""
        if self.problem:
            self._queue = [write for write in self._queue if not write.rescue]
            self._retry_at = 0.0

    def resume(self) -> None:
        if self._queue and not self._in_hand and time.monotonic() >= self._retry_at:
            self._in_hand = batch = list(self._queue)
            self._lane.submit(lambda: _write_all(batch), self._on_written, self._on_written)

    def close(self) -> None:
        """Write what is left, here and now. What still fails has been rescued."""
        self._lane.close(wait=True)
        _write_all(self._queue)
        self._queue = []

    def _on_written(self, error: Exception | None) -> None:
        written = [write for write in self._in_hand if write.finished]
        self._queue = [write for write in self._queue if write not in written]
        self._in_hand = []
        self.problem = describe(error) if error else ""
        self._retry_at = time.monotonic() + RETRY_SECONDS if error else 0.0
        self.resume()
        for write in written:
            if write.error:
                self.refused.emit(write.error)
            else:
                write.done(write.result)
        self.changed.emit()


def _write_all(writes: list[Write]) -> Exception | None:
    for write in writes:
        if write.finished:
            continue
        try:
            write.result = write.work()
        except Exception as error:
            if write.rescue:
                _rescue(writes)
                return error
            write.error = error
        write.finished = True
    return None


def _rescue(writes: list[Write]) -> None:
    latest = {write.case: write.rescue for write in writes if write.rescue and not write.finished}
    for rescue in latest.values():
        # If this disk is full too, the edit is still in the queue.
        with suppress(Exception):
            rescue()
