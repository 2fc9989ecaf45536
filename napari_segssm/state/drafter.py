"""Keeps the worker on whichever prediction matters most."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from psygnal import Signal

from napari_segssm.state.lane import Lane
from napari_segssm.state.models import ModelChoice
from napari_segssm.state.services import Services
from segssm.inference.draft import Draft
from segssm.inference.preprocessing import resize_plane
from segssm.io import Image
from segssm.study.labels import match_labels
from segssm.worker.client import CancelledError


@dataclass(eq=False)
class Job:
    # Jobs with equal keys are the same work.
    key: object
    # Called on the model's thread, so it may decode a file.
    image: Callable[[], Image]
    done: Callable[[Draft], Any]
    failed: Callable[[Exception], Any]
    slices: list[int] | None = None
    # The user is waiting for it, so it stops any other job.
    urgent: bool = False
    cancelled: bool = False
    fraction: float = 0.0

    def progress(self, done: int, total: int) -> bool:
        self.fraction = done / total
        return not self.cancelled or done == total


class Drafter:
    """Asks `next_job` whenever it is free, so no queue of requests can go stale.

    A job that nobody waits for rests between its steps for as long as `cores_wanted` holds.
    """

    changed = Signal()

    def __init__(
        self,
        services: Services,
        next_job: Callable[[], Job | None],
        cores_wanted: Callable[[], bool],
    ) -> None:
        self.running: Job | None = None
        self._worker = services.worker
        self._next_job, self._cores_wanted = next_job, cores_wanted
        self._lane = Lane("model", services.post)
        self._model: ModelChoice | None = None
        self._labels: dict[int, int] = {}

    def use(self, model: ModelChoice | None, classes: Mapping[int, str]) -> None:
        """From now on, draft with `model`. A draft that is under way is never delivered."""
        self.cancel()
        self._model = model
        self._labels = match_labels(model.card.classes, classes) if model else {}

    def poke(self) -> None:
        """Something changed: see what is worth doing now."""
        job = self._next_job() if self._model else None
        if job is None or self._model is None:
            return
        if self.running:
            if job.key == self.running.key:
                self.running.urgent = job.urgent
            elif job.urgent:
                self.cancel()
            return
        self.running, path, labels = job, str(self._model.path), self._labels
        preprocessing = self._model.card.preprocessing

        def give_way() -> None:
            while self._cores_wanted() and not (job.urgent or job.cancelled):
                time.sleep(0.01)

        def progress(done: int, total: int) -> bool:
            give_way()
            return job.progress(done, total)

        def predict() -> Draft:
            give_way()
            image = job.image()
            # Sending a large photo to the worker would take longer than predicting.
            sent = image if image.is_volume else Image(resize_plane(image.pixels, preprocessing))
            give_way()
            draft = self._worker.predict(path, sent, slices=job.slices, progress=progress)
            found = tuple(labels[label] for label in draft.labels)
            draft = replace(draft, labels=found, shape=image.shape)
            _ = draft.mask, draft.uncertainty  # Cached here, off the window's thread.
            return draft

        def finish(callback: Callable[[Any], Any], outcome: Any) -> None:
            self.running = None
            if labels is self._labels and not isinstance(outcome, CancelledError):
                callback(outcome)
            self.poke()
            self.changed.emit()

        self._lane.submit(
            predict, lambda draft: finish(job.done, draft), lambda error: finish(job.failed, error)
        )
        self.changed.emit()

    def cancel(self) -> None:
        if self.running:
            self.running.cancelled = True

    def close(self) -> None:
        self.cancel()
        self._model = None
        self._lane.close()
