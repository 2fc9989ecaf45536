"""A click's answer, worked out while the button is still down."""

from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np

from segssm.inference.assist.picture import Picture
from segssm.inference.assist.prompts import Click, Segmenter
from segssm.inference.assist.sheet import Sheet
from segssm.worker.client import CancelledError


class HeadStart:
    """Used on the assist lane alone. A `situation` is all that an answer depends on."""

    def __init__(self) -> None:
        self._found: WeakKeyDictionary[Picture, tuple[object, np.ndarray, bool]]
        self._found = WeakKeyDictionary()

    def work_out(self, sheet: Sheet, sam: Segmenter, click: Click, situation: object) -> None:
        def stop_at(rough: np.ndarray) -> None:
            # Embedding a crop takes too long to do for a press that may become a drag.
            self._found[sheet.picture] = situation, rough, False
            raise CancelledError

        self._found.clear()
        with suppress(CancelledError):
            self._found[sheet.picture] = situation, sheet.corrected(sam, click, stop_at), True

    def take(self, picture: Picture, situation: object) -> tuple[np.ndarray | None, bool]:
        """The mask, if nothing has changed since the press, and whether it is the final one."""
        then, mask, final = self._found.pop(picture, (None, None, False))
        return (mask, final) if then == situation else (None, False)
