"""Carries the slice on show to its neighbours, as one job and one undo step."""

from weakref import WeakKeyDictionary
from zlib import crc32

import numpy as np

from napari_segssm.assist.sheets import sheet_of
from napari_segssm.state.document import Document, planes
from napari_segssm.state.services import Task
from napari_segssm.state.session import Session
from segssm.inference.assist.carrying import carry
from segssm.inference.assist.picture import Picture
from segssm.inference.assist.sheet import Sheet

# Checksums of slices as carrying left them. Until they change, it may do them over.
_carried: WeakKeyDictionary[Document, dict[int, int]] = WeakKeyDictionary()


def carry_from(session: Session, start: int, label: int) -> None:
    document, services, assister = session.document, session.services, session.assister
    if document is None:
        return
    if assister.waiting or session.is_drafting:
        services.tell("Wait for this slice's outline, and then carry it.")
        return
    document.settle()
    masks, window = planes(document.mask), assister.sheets.window
    # The slices as they were read, to tell whether the user changed one meanwhile.
    read: dict[int, int] = {}

    def sheet_at(index: int) -> Sheet:
        sheet = sheet_of(document, index, label, Picture(document.image.pixels[index], window))
        read[index] = crc32(sheet.mask.data)
        return sheet

    def work(task: Task) -> dict[int, np.ndarray]:
        def go_on(fraction: float) -> bool:
            return not task.cancelled and session.document is document

        found: dict[int, np.ndarray] = {}
        for index, mask in carry(assister.sam(go_on), sheet_at, start, free):
            found[index] = mask
            task.title = f"Carrying the outline: slice {index}…"
            # Where the organ ends is not known, only that up comes before down.
            task.fraction = ((index < start) + 1 - 0.9 ** abs(index - start)) / 2
        return found

    def land(found: dict[int, np.ndarray]) -> None:
        if session.document is not document:
            return
        document.settle()
        still_free = _free_slices(document, label)
        found = {
            index: mask
            for index, mask in found.items()
            if index in still_free and crc32(masks[index]) == read[index]
        }
        if not found:
            services.tell("The outline goes no further, or the next slices hold your own work.")
            return
        document.edit_planes(found)
        _carried.setdefault(document, {}).update({each: crc32(masks[each]) for each in found})
        services.tell(f"Carried to slices {min(found)} to {max(found)}. Check both ends.")

    free = _free_slices(document, label)
    services.run("Carrying the outline…", work, land)


def _free_slices(document: Document, label: int) -> set[int]:
    """Those where no person has approved anything, or decided where `label` is."""
    masks, carried = planes(document.mask), _carried.get(document, {})

    def is_decided(index: int) -> bool:
        drafted = planes(document.draft.mask)[index] == label if document.draft else False
        differs = ((masks[index] == label) != drafted).any()
        return bool(differs) and carried.get(index) != crc32(masks[index])

    decided = {index for index in document.origin.hand if is_decided(index)}
    return set(document.slices) - decided - document.reviewed
