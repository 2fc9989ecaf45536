"""What a person says about an image, and what SAM is asked."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from segssm.inference.cleanup import bounding_box

# The side of SAM's input. Half of what it was trained at embeds five times as fast, which pays
# for crops and for several questions a click.
SIDE = 512

Progress = Callable[[int, int], None]


class Click(NamedTuple):
    row: int
    column: int
    include: bool = True


class Box(NamedTuple):
    """`bottom` and `right` are one past the last row and column."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, slices: Sequence[slice]) -> Box:
        rows, columns = slices
        return cls(rows.start, columns.start, rows.stop, columns.stop)

    @classmethod
    def around(cls, region: np.ndarray) -> Box | None:
        return cls.of(slices) if (slices := bounding_box(region)) else None

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row < self.bottom and self.left <= column < self.right

    def widened(self, margin: int, shape: Sequence[int]) -> Box:
        """With `margin` on every side, and then cut down to an image of `shape`."""
        top, left = max(self.top - margin, 0), max(self.left - margin, 0)
        return Box(
            top, left, min(self.bottom + margin, shape[0]), min(self.right + margin, shape[1])
        )


@dataclass(frozen=True, eq=False)
class Question:
    # Rows of (down, across, kind), with positions from 0 to 1. The kinds are SAM's: 0 excludes,
    # 1 includes, and 2 and 3 are a box's corners.
    points: np.ndarray
    # Logits of a mask to start from, at any size.
    hint: np.ndarray | None = None


class Answers(NamedTuple):
    # (masks, h, w)
    logits: np.ndarray
    # The IoU that SAM expects of each mask.
    scores: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable[Answers]) -> Answers:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Segmenter(Protocol):
    """SAM, in this process or in a worker. `pixels` are (SIDE, SIDE, 3) uint8."""

    def embed(self, pixels: np.ndarray, progress: Progress | None = None) -> object:
        """Do the slow part ahead of time. `progress` may raise to cancel."""

    def answer(self, pixels: np.ndarray, *questions: Question) -> Answers:
        """Four masks for each question, end to end."""
