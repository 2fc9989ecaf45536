"""Filling holes and the like, in the background, since a large scan takes seconds."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from napari_segssm.state.document import Document
from napari_segssm.state.lane import Lane
from napari_segssm.state.services import Services

# One of `segssm.inference.cleanup`'s functions. It takes a mask, and a label or None for all.
Operation = Callable[[np.ndarray, int | None], np.ndarray]
NOT_TIDIED = "The outline is still being tidied."
OVERTAKEN = "You changed the outline meanwhile, so it was not tidied."


class _Request(NamedTuple):
    document: Document
    operation: Operation
    label: int


class Tidier:
    """Each request starts from the result of the one before, and is one undo step."""

    def __init__(self, lane: Lane, services: Services) -> None:
        self.waiting: list[_Request] = []
        self._lane = lane
        self._services = services

    def tidy(self, document: Document, operation: Operation, label: int) -> None:
        self.waiting.append(_Request(document, operation, label))
        if len(self.waiting) == 1:
            self._start()

    def abandon(self) -> None:
        """The user has moved on, so a mask that they have not seen must not land."""
        self.waiting = []

    def _start(self) -> None:
        document, operation, label = request = self.waiting[0]
        document.settle()
        work = partial(operation, document.mask.copy(), label or None)
        self._lane.submit(work, partial(self._land, request, document.version), self._fail)

    def _land(self, request: _Request, version: int, mask: np.ndarray) -> None:
        if not (self.waiting and self.waiting[0] is request):
            return
        if request.document.version != version:
            self.abandon()
            self._services.tell(OVERTAKEN)
            return
        if not request.document.edit(mask):
            self._services.tell("There was nothing to change.")
        elif self._services.message == NOT_TIDIED:
            self._services.tell("")
        del self.waiting[0]
        if self.waiting:
            self._start()

    def _fail(self, error: Exception) -> None:
        self.abandon()
        self._services.report(error)
