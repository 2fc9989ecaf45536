"""Carrying one slice's outline through a scan, until the organ ends."""

from collections.abc import Callable, Container, Iterator

import numpy as np

from segssm.errors import InputError
from segssm.inference.assist.boxing import replacing, solid
from segssm.inference.assist.prompts import Box, Segmenter
from segssm.inference.assist.regions import deepest, largest_piece, overlap
from segssm.inference.assist.sheet import Sheet


def carry(
    sam: Segmenter, sheet_at: Callable[[int], Sheet], start: int, free: Container[int]
) -> Iterator[tuple[int, np.ndarray]]:
    """Each slice's new mask, going up from `start` and then down, while the slices are `free`."""
    first = sheet_at(start)
    organ = largest_piece(first.mask == first.label)
    if not organ.any():
        raise InputError("There is no outline on this slice to carry. Draw one first.")
    for step in (1, -1):
        index, before = start + step, organ
        while index in free:
            sheet = sheet_at(index)
            view = sheet.picture.view_of(Box.around(before))
            scene, last = sheet.scene(sam, view), view.shrink(before)
            logits = scene.ask([deepest(last)], Box.around(last))[0][0]
            found = solid(logits > 0)
            if overlap(found, last) < 0.5:
                break
            mask = sheet.changed(view, replacing(scene.mask, logits, found, within=found))
            yield index, mask
            index, before = index + step, largest_piece(mask == sheet.label)
