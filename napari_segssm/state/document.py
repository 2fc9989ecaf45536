"""One open image, its mask and the undo history of that mask."""

from collections import deque
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from psygnal import Signal

from segssm.inference.cleanup import bounding_box
from segssm.inference.draft import Draft
from segssm.io import Image

UNDO_STEPS = 200
UNDO_BYTES = 200_000_000

Kind = Literal["empty", "draft", "edited", "imported", "restored"]


@dataclass(frozen=True, eq=False)
class Origin:
    """How a mask came to be. It is undone and redone with the pixels."""

    kind: Kind = "empty"
    # The name of the model whose draft the mask began as.
    model: str | None = None
    threshold: float = 0.5
    # Packed bits: the pixels that were corrected by hand when the threshold last moved.
    pinned: np.ndarray | None = None


@dataclass(eq=False)
class _Step:
    """What lies on the other side of a change. Undo and redo both swap it with the present."""

    box: tuple[slice, ...]
    pixels: np.ndarray
    origin: Origin
    gesture: object = None


class Document:
    # The mask changed and the change is complete.
    changed = Signal()
    # The mask was changed from here, not by the brush, so the canvas has yet to show it.
    rewritten = Signal()

    def __init__(
        self, image: Image, mask: np.ndarray | None = None, origin: Origin | None = None
    ) -> None:
        self.image = image
        # The canvas paints on this very array.
        self.mask = np.zeros(image.shape, np.uint8) if mask is None else np.array(mask, np.uint8)
        self.origin = origin or Origin()
        # The current model's answer, whether or not the mask follows it.
        self.draft: Draft | None = None
        # Someone approved some of it, which makes even an unchanged draft their work.
        self.reviewed = False
        self.version = 0
        self.painting = False
        self._settled = self.mask.copy()
        self._undo: deque[_Step] = deque(maxlen=UNDO_STEPS)
        self._redo: deque[_Step] = deque()

    @property
    def untouched(self) -> bool:
        """Whether a new draft can take the mask's place without losing anybody's work."""
        if self.painting or self.reviewed or self._redo:
            return False
        return self.origin.kind in ("empty", "draft")

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def touch(self) -> None:
        """The brush is changing the mask. `settle` ends the stroke."""
        self.painting = True
        self.version += 1

    def settle(self) -> None:
        """Make whatever was painted since the last step into one undo step."""
        self.painting = False
        self._record(replace(self.origin, kind="edited"))

    def snapshot(self) -> tuple[np.ndarray, Origin]:
        """The mask as it is now, even in the middle of a stroke."""
        origin = replace(self.origin, kind="edited") if self.painting else self.origin
        return self.mask.copy(), origin

    def replace(
        self, mask: np.ndarray, origin: Origin | None = None, *, gesture: object = None
    ) -> bool:
        """Change the mask in one undo step, and say whether any pixel changed.

        Successive changes with the same `gesture`, such as one drag of a slider, share a step.
        """
        self.settle()
        if gesture is not None and self._undo and self._undo[-1].gesture is gesture:
            self._swap(self._undo.pop())
            self.version += 1
        self.mask[...] = mask
        changed = self._record(origin or replace(self.origin, kind="edited"), gesture)
        if not changed and origin is not None:
            self.origin = origin
            self.version += 1
            self.changed.emit()
        self.rewritten.emit()
        return changed

    def undo(self) -> None:
        self._travel(self._undo, self._redo)

    def redo(self) -> None:
        self._travel(self._redo, self._undo)

    def _travel(self, source: deque[_Step], target: deque[_Step]) -> None:
        self.settle()
        if source:
            target.append(self._swap(source.pop()))
            self.version += 1
            self.rewritten.emit()
            self.changed.emit()

    def _swap(self, step: _Step) -> _Step:
        opposite = _Step(step.box, self.mask[step.box].copy(), self.origin)
        self.mask[step.box] = self._settled[step.box] = step.pixels
        self.origin = step.origin
        return opposite

    def _record(self, origin: Origin, gesture: object = None) -> bool:
        if (box := bounding_box(self.mask != self._settled)) is None:
            return False
        self._undo.append(_Step(box, self._settled[box].copy(), self.origin, gesture))
        self._redo.clear()
        while len(self._undo) > 1 and sum(step.pixels.nbytes for step in self._undo) > UNDO_BYTES:
            self._undo.popleft()
        self._settled[box] = self.mask[box]
        self.origin = origin
        self.version += 1
        self.changed.emit()
        return True
