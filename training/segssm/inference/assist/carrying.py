"""Carrying one slice's outline through a scan, until the organ ends."""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace

import numpy as np
from scipy import ndimage

from segssm.errors import InputError
from segssm.inference.assist.boxing import replacing, solid
from segssm.inference.assist.prompts import Box, Segmenter
from segssm.inference.assist.regions import deepest, largest_piece, overlap
from segssm.inference.assist.sheet import Sheet

# Pieces smaller than this share of the largest are specks, and stay behind.
_SPECK = 0.1
# In Hounsfield units: even noiseless tissue varies this much between slices.
_LEAST_TOLERANCE = 20
# The organ has ended when less than this share of its last outline looks like it.
_LEAST_REMAINING = 0.2
_LEAST_SCORE = 0.5
_MOST_GROWTH = 3


def carry(
    sam: Segmenter, sheet_at: Callable[[int], Sheet], start: int, free: Container[int]
) -> Iterator[tuple[int, np.ndarray]]:
    """Each slice's new mask, going up from `start` and then down, while the slices are `free`."""
    first = sheet_at(start)
    pieces, count = ndimage.label(first.mask == first.label)
    if not count:
        raise InputError("There is no outline of this class on this slice. Draw one first.")
    sizes = np.bincount(pieces.ravel())[1:]
    organs = [pieces == number for number in 1 + np.flatnonzero(sizes >= _SPECK * sizes.max())]
    for step in (1, -1):
        trails = [_Trail(organ, first.picture.plane) for organ in organs]
        index = start + step
        while trails and index in free:
            sheet = sheet_at(index)
            for trail in trails.copy():
                if (mask := trail.follow(sam, sheet)) is None:
                    trails.remove(trail)
                else:
                    sheet = replace(sheet, mask=mask)
            if trails:
                yield index, sheet.mask
            index += step


class _Trail:
    """One connected organ, followed in one direction."""

    def __init__(self, outline: np.ndarray, plane: np.ndarray) -> None:
        self._outline = outline
        self._areas = [int(outline.sum())]
        # The rim is left out, as it is partly the tissue around.
        inner = ndimage.binary_erosion(outline, iterations=2)
        low, self._density, high = np.nanpercentile(
            plane[inner if inner.any() else outline], (25, 50, 75)
        )
        self._tolerance = max(2 * (high - low), _LEAST_TOLERANCE)

    def follow(self, sam: Segmenter, sheet: Sheet) -> np.ndarray | None:
        """The sheet's mask with the organ in it, or None if the organ has ended."""
        if (box := Box.around(self._outline)) is None:
            return None
        view, plane = sheet.picture.view_of(box), sheet.picture.plane
        last, alike = view.shrink(self._outline), view.shrink(self._alike(plane))
        core = largest_piece(last & alike)
        if (box := Box.around(core)) is None or core.sum() < _LEAST_REMAINING * last.sum():
            return None

        scene = sheet.scene(sam, view)
        answers, scores = scene.ask(scene.question([deepest(core)], box.widened(2, core.shape)))
        masks = [solid(each > 0) for each in answers]
        expected = last | (alike & ndimage.binary_dilation(core, iterations=3))
        best = int(np.argmax(scores + [overlap(each, expected) for each in masks]))
        found = masks[best]
        outline = np.zeros_like(self._outline)
        outline[view.box.slices] = view.enlarge(found, view.box)
        if (
            scores[best] < _LEAST_SCORE
            or (found & core).sum() < core.sum() / 2
            or (found & alike).sum() < found.sum() / 3
            or outline.sum() > _MOST_GROWTH * self._areas[-1]
            or self._swells_again(int(outline.sum()))
        ):
            return None
        self._outline = outline
        self._areas.append(int(outline.sum()))
        return sheet.changed(view, replacing(scene.mask, answers[best], found, within=last))

    def _alike(self, plane: np.ndarray) -> np.ndarray:
        """Where the slice is as dense as the organ. That is never updated, or it would drift."""
        smooth = ndimage.uniform_filter(plane.astype(np.float32), 3)
        return np.abs(smooth - self._density) < self._tolerance

    def _swells_again(self, area: int) -> bool:
        """An outline that had dwindled and now grows has passed into the organ beyond."""
        areas = self._areas
        least = min(areas[int(np.argmax(areas)) :])
        return least < max(areas) / 2 and area > 1.5 * least
