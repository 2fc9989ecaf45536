"""One class in one view, on that view's grid: all that a correction is worked out from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from segssm.inference.assist.picture import View, resize
from segssm.inference.assist.prompts import Answers, Box, Click, Question, Segmenter
from segssm.inference.assist.regions import depth


class Change(NamedTuple):
    # Positive inside the new outline. It is smooth, so that it can be enlarged.
    logits: np.ndarray
    # Where the mask is to follow `logits`.
    where: np.ndarray


@dataclass(frozen=True, eq=False)
class Scene:
    sam: Segmenter
    view: View
    mask: np.ndarray
    # The logits of our own model, if there is one.
    belief: np.ndarray | None = None
    # Earlier clicks that the mask still honours.
    clicks: Sequence[Click] = ()

    @cached_property
    def inside(self) -> np.ndarray:
        """How deep in the mask each pixel is; negative outside it."""
        return depth(self.mask)

    def to_outline(self, click: Click) -> float:
        return abs(float(self.inside[click[:2]])) + 0.5

    def question(
        self, clicks: Sequence[Click] = (), box: Box | None = None, hint: np.ndarray | None = None
    ) -> Question:
        corners = [(box.top, box.left, 2), (box.bottom, box.right, 3)] if box else []
        points = [*corners, *((row + 0.5, column + 0.5, kind) for row, column, kind in clicks)]
        return Question(np.divide(points, (*self.view.grid, 1)), hint)

    def ask(self, *questions: Question) -> Answers:
        """SAM's answers, on the grid."""
        logits, scores = self.sam.answer(self.view.pixels, *questions)
        self.view.embedded = True
        return Answers(np.stack([resize(each, self.view.grid) for each in logits]), scores)
