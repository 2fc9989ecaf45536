"""Moving a draft's threshold while leaving hand corrections where they are."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from napari_segssm.state.document import Document, Origin, planes
from napari_segssm.state.lane import Lane


class Threshold:
    """Follows the slider as fast as masks can be made, skipping the positions in between."""

    def __init__(self, lane: Lane, report: Callable[[Exception], None]) -> None:
        self.busy = False
        self._lane = lane
        self._report = report
        self._drag: _Drag | None = None
        self._in_hand: _Drag | None = None
        self._wanted: tuple[_Drag, float] | None = None

    def move(self, document: Document, threshold: float) -> None:
        drag = self._drag
        if not (drag and drag.document is document and drag.version == document.version):
            drag = self._drag = _Drag(document)
        self._wanted = drag, threshold
        self._resume()

    def release(self) -> None:
        """The next movement is a new undo step."""
        self._drag = None

    def abandon(self) -> None:
        """The user has moved on, so a mask that they have not seen must not land."""
        self._wanted = self._drag = self._in_hand = None

    def _resume(self) -> None:
        if self._wanted and not self.busy:
            (drag, threshold), self._wanted, self.busy = self._wanted, None, True
            self._in_hand = drag
            self._lane.submit(partial(drag.compute, threshold), self._on_mask, self._on_error)

    def _on_mask(self, result: tuple[np.ndarray, Origin]) -> None:
        drag, self._in_hand, self.busy = self._in_hand, None, False
        self._resume()
        if drag and drag.document.version == drag.version:
            drag.document.edit(*result, drag.gesture)
            drag.version = drag.document.version

    def _on_error(self, error: Exception) -> None:
        self.busy = False
        self._report(error)


class _Drag:
    """One movement of the slider, from the mask as it was when the movement began."""

    def __init__(self, document: Document) -> None:
        assert document.draft is not None
        document.settle()
        self.document = document
        # Any other change to the document ends this drag.
        self.version = document.version
        self.gesture = object()
        self._draft = document.draft
        self._start, self._origin = document.mask.copy(), document.origin
        self._reviewed = list(document.reviewed) if document.image.is_volume else []
        self._pinned: np.ndarray | None = None

    def compute(self, threshold: float) -> tuple[np.ndarray, Origin]:
        if self._pinned is None:
            self._pinned = self._find_pinned()
        mask = self._draft.mask_at(threshold)
        np.copyto(mask, self._start, where=self._pinned)
        pinned = np.packbits(self._pinned) if self._pinned.any() else None
        return mask, replace(self._origin, threshold=threshold, pinned=pinned)

    def _find_pinned(self) -> np.ndarray:
        drafted = self._draft.mask_at(self._origin.threshold)
        pinned = np.zeros(drafted.shape, bool)
        if self._origin.pinned is not None:
            bits = np.unpackbits(self._origin.pinned, count=drafted.size)
            pinned = bits.reshape(drafted.shape).view(bool)
        corrected = (self._start != drafted) & ~pinned
        for out, inside, changed in zip(*map(planes, (pinned, drafted, corrected)), strict=True):
            if changed.any():
                out |= changed | _facing(inside > 0, changed)
        pinned[self._reviewed] = True
        return pinned


def _facing(inside: np.ndarray, corrected: np.ndarray) -> np.ndarray:
    """The pixels whose nearest stretch of the draft's edge was corrected.

    Otherwise widening would draw a ring round an erased blob, and tightening would dig a moat
    between the draft and what was painted on to it.
    """
    from scipy.ndimage import distance_transform_edt

    rows, columns = inside.shape
    step = math.ceil(max(rows, columns) / 400)
    inside, corrected = inside[::step, ::step], corrected[::step, ::step]
    facing = np.zeros_like(inside)
    for side in (inside, ~inside):
        if not side.all():
            across = distance_transform_edt(side, return_distances=False, return_indices=True)
            facing |= side & corrected[tuple(across)]
    return facing.repeat(step, 0).repeat(step, 1)[:rows, :columns]
