"""One open image, its mask and the undo history of that mask."""

from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from psygnal import Signal

from segssm.inference.assist.prompts import Click
from segssm.inference.cleanup import bounding_box
from segssm.inference.draft import Draft
from segssm.io import Image

UNDO_STEPS = 200
UNDO_BYTES = 200_000_000


class Mark(NamedTuple):
    """A click of the assist tool, with its slice and class."""

    plane: int
    label: int
    click: Click


@dataclass(frozen=True, eq=False)
class Origin:
    """How a mask came to be. It is undone and redone with the pixels."""

    # The name of the model whose draft the mask began as.
    model: str | None = None
    # The slices that a person changed. A photo is slice 0.
    hand: frozenset[int] = frozenset()
    threshold: float = 0.5
    # Packed bits: the pixels that the threshold must leave alone.
    pinned: np.ndarray | None = None
    marks: tuple[Mark, ...] = ()

    def clicks(self, plane: int, label: int) -> list[Click]:
        return [each.click for each in self.marks if (each.plane, each.label) == (plane, label)]


@dataclass(eq=False)
class _Step:
    """What lies on the other side of a change. Undo and redo both swap it with the present."""

    box: tuple[slice, ...]
    pixels: np.ndarray
    origin: Origin
    gesture: object = None


def planes(mask: np.ndarray) -> np.ndarray:
    """A view of a scan's axial slices, or of a photo as one slice."""
    return mask.reshape(-1, *mask.shape[-2:])


def _difference(one: np.ndarray, other: np.ndarray) -> tuple[slice, ...] | None:
    differs = one != other
    return bounding_box(differs) if differs.any() else None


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
        self.mask = np.empty(image.shape, np.uint8)
        # Written here, in the background, so that the first draft meets no page faults.
        self.mask[...] = 0 if mask is None else mask
        self.origin = origin or Origin()
        # The current model's answer, whether or not the mask follows it.
        self.draft: Draft | None = None
        # Slices that were approved, which makes even an unchanged draft somebody's work.
        self.reviewed: set[int] = set()
        self.version = 0
        self.painting = False
        self._settled = self.mask.copy()
        # By slice: one more than the label that was last painted on each pixel, or 0 for none.
        self._strokes: dict[int, np.ndarray] = {}
        # The slices that held a person's work when the case was opened.
        self._opened = {each: planes(self.mask)[each].copy() for each in self.origin.hand}
        self._undo: deque[_Step] = deque(maxlen=UNDO_STEPS)
        self._redo: deque[_Step] = deque()

    @property
    def slices(self) -> range:
        return range(len(planes(self.mask)))

    @property
    def protected(self) -> frozenset[int]:
        """The slices that hold a person's work."""
        return self.origin.hand | self.reviewed

    @property
    def untouched(self) -> bool:
        """Whether a new draft can take the mask's place without losing anybody's work."""
        return not (self.painting or self.protected or self._redo)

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
        boxes = self._differences()
        for each, box in boxes.items():
            if box:
                now, before = planes(self.mask)[each][box], planes(self._settled)[each][box]
                strokes = self._strokes.setdefault(each, np.zeros(self.mask.shape[-2:], np.uint16))
                np.copyto(strokes[box], now + np.uint16(1), where=now != before)
        if self._record(boxes, self.origin):
            self.changed.emit()

    def set_by_hand(self, index: int) -> np.ndarray | None:
        """A slice's pixels that are as a person painted them, or left them on an earlier visit."""
        now, found = planes(self.mask)[index], None
        if (opened := self._opened.get(index)) is not None:
            drafted = planes(self.draft.mask)[index] if self.draft else 0
            found = (now == opened) & (now != drafted)
        if (strokes := self._strokes.get(index)) is not None:
            painted = strokes == now + np.uint16(1)
            found = painted if found is None else found | painted
        return found

    def edit(self, mask: np.ndarray, origin: Origin | None = None, gesture: object = None) -> bool:
        """Make a person's change as one undo step, and say whether any pixel changed.

        Successive changes with the same `gesture`, such as one drag of a slider, share a step.
        """
        return self.edit_planes(dict(enumerate(planes(mask))), origin, gesture)

    def edit_planes(
        self, new: Mapping[int, np.ndarray], origin: Origin | None = None, gesture: object = None
    ) -> bool:
        """Like `edit`, for some slices only."""
        self.settle()
        if gesture is not None and self._undo and self._undo[-1].gesture is gesture:
            self._swap(self._undo.pop())
        changed = self._record(self._write(new), origin or self.origin, gesture)
        if not changed and gesture is None:
            return False
        if origin and not changed:
            self.origin = origin
        self._rewrote()
        return changed

    def take_draft(
        self, drafted: Mapping[int, np.ndarray], model: str, slices: Collection[int]
    ) -> None:
        """Replace planes, by index, as one undo step. `slices` are now the model's alone."""
        self.settle()
        origin = Origin(model, self.origin.hand.difference(slices))
        self._record(self._write(drafted), origin)
        self.origin = origin
        self._rewrote()

    def undo(self) -> None:
        self._travel(self._undo, self._redo)

    def redo(self) -> None:
        self._travel(self._redo, self._undo)

    def _travel(self, source: deque[_Step], target: deque[_Step]) -> None:
        self.settle()
        if source:
            target.append(self._swap(source.pop()))
            self._rewrote()

    def _rewrote(self) -> None:
        self.version += 1
        self.rewritten.emit()
        self.changed.emit()

    def _swap(self, step: _Step) -> _Step:
        opposite = _Step(step.box, self.mask[step.box].copy(), self.origin)
        self.mask[step.box] = self._settled[step.box] = step.pixels
        self.origin = step.origin
        return opposite

    def _write(self, new: Mapping[int, np.ndarray]) -> dict[int, tuple[slice, ...] | None]:
        # The window waits meanwhile, so a scan is compared once and only differences are copied.
        now = planes(self.mask)
        boxes = {each: _difference(now[each], plane) for each, plane in new.items()}
        for each, box in boxes.items():
            if box:
                now[each][box] = new[each][box]
        return boxes

    def _differences(self) -> dict[int, tuple[slice, ...] | None]:
        # Slice by slice, a scan's comparison stays in the processor's cache.
        now, before = planes(self.mask), planes(self._settled)
        return {each: _difference(now[each], before[each]) for each in self.slices}

    def _record(
        self, boxes: Mapping[int, tuple[slice, ...] | None], origin: Origin, gesture: object = None
    ) -> bool:
        if not (changed := {each: box for each, box in boxes.items() if box}):
            return False
        sides = zip(*changed.values(), strict=True)
        box = tuple(slice(min(s.start for s in side), max(s.stop for s in side)) for side in sides)
        if self.mask.ndim == 3:
            box = (slice(min(changed), max(changed) + 1), *box)
        before = self._settled[box]
        # Zeros cost no memory and no copying until they are used.
        pixels = before.copy() if before.max() else np.zeros(before.shape, np.uint8)
        self._undo.append(_Step(box, pixels, self.origin, gesture))
        self._redo.clear()
        while len(self._undo) > 1 and sum(step.pixels.nbytes for step in self._undo) > UNDO_BYTES:
            self._undo.popleft()
        self._settled[box] = self.mask[box]
        self.origin = replace(origin, hand=origin.hand.union(changed))
        self.version += 1
        return True
