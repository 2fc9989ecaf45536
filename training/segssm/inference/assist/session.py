"""The assist tool for scripts."""

from collections import defaultdict
from os import PathLike
from pathlib import Path

import numpy as np

from segssm.errors import InputError
from segssm.inference.assist import weights
from segssm.inference.assist.carrying import carry
from segssm.inference.assist.picture import Picture
from segssm.inference.assist.prompts import Box, Click, Progress, Segmenter
from segssm.inference.assist.sheet import Sheet
from segssm.inference.draft import Draft
from segssm.io.image import Image
from segssm.io.reading import SOFT_TISSUE_WINDOW


class Assist:
    """Use `load_assist` to get one.

    Example:
        >>> session = segssm.load_assist().start(image, model.predict(image))
        >>> mask = session.click(120, 85, include=False)
    """

    def __init__(self, sam: Segmenter) -> None:
        self.sam = sam

    def start(
        self,
        image: Image,
        draft: Draft | None = None,
        *,
        mask: np.ndarray | None = None,
        label: int | None = None,
        window: tuple[float, float] = SOFT_TISSUE_WINDOW,
    ) -> AssistSession:
        """Begin to correct `draft`, or to outline `image` from nothing.

        Args:
            mask: Start from this. Where it differs from the draft, it counts as drawn by hand.
            label: The class to correct; by default the draft's first, or 1.
            window: For a scan, the Hounsfield units that are shown as black and white.
        """
        for name, given in (("draft", draft), ("mask", mask)):
            if given is not None and tuple(given.shape) != image.shape:
                raise InputError(
                    f"{image.path or 'The image'}: its shape is {image.shape}, "
                    f"but the {name}'s is {given.shape}."
                )
        if label is None:
            label = draft.labels[0] if draft else 1
        if not 1 <= label <= 255:
            raise InputError(f"The label must be from 1 to 255, not {label}.")
        return AssistSession(self.sam, image, draft, mask, label, window)


class AssistSession:
    """One image's corrections. Each call returns the whole new mask, and leaves earlier ones be.

    In a scan, `index` says which axial slice is meant.
    """

    def __init__(
        self,
        sam: Segmenter,
        image: Image,
        draft: Draft | None,
        mask: np.ndarray | None,
        label: int,
        window: tuple[float, float],
    ) -> None:
        drafted = draft.mask if draft else np.zeros(image.shape, np.uint8)
        self.mask = (drafted if mask is None else mask).astype(np.uint8)
        self._sam, self._draft, self._label = sam, draft, label
        self._is_scan = image.is_volume
        planes = image.pixels if image.is_volume else image.pixels[None]
        self._pictures = [Picture(plane, window) for plane in planes]
        self._shape = (len(planes), *image.shape[-2:])
        self._by_hand = (self.mask != drafted).reshape(self._shape)
        self._corrected = set(np.flatnonzero(self._by_hand.any((1, 2))).tolist())
        self._clicks: dict[int, list[Click]] = defaultdict(list)

    def click(
        self, row: float, column: float, include: bool = True, *, index: int | None = None
    ) -> np.ndarray:
        """Say that a pixel belongs to the target, or that it does not."""
        return self._correct(Click(round(row), round(column), bool(include)), index)

    def box(
        self, top: float, left: float, bottom: float, right: float, *, index: int | None = None
    ) -> np.ndarray:
        """Outline what fills `image.pixels[top:bottom, left:right]`."""
        return self._correct(Box(round(top), round(left), round(bottom), round(right)), index)

    def carry(self, index: int, progress: Progress | None = None) -> np.ndarray:
        """Follow a slice's outline up and down the scan, to the organ's end or a corrected slice.

        `progress` is told the slices done and the most that there can be. It may raise to cancel.
        """
        if not self._is_scan:
            raise InputError("Only a scan has slices to carry an outline to.")
        free = set(range(len(self._pictures))) - self._corrected
        carried = {}
        for each, plane in carry(self._sam, self._sheet, self._slice(index), free):
            carried[each] = plane
            if progress:
                progress(len(carried), len(free))
        return self._take(carried)

    def _correct(self, prompt: Click | Box, index: int | None) -> np.ndarray:
        index = self._slice(index)
        plane = self._sheet(index).corrected(self._sam, prompt)
        self._corrected.add(index)
        if isinstance(prompt, Click):
            self._clicks[index].append(prompt)
        return self._take({index: plane})

    def _slice(self, index: int | None) -> int:
        last = len(self._pictures) - 1
        if (index is None and self._is_scan) or not 0 <= (index or 0) <= last:
            raise InputError(f"Say which slice with an index from 0 to {last}, not {index}.")
        return index or 0

    def _sheet(self, index: int) -> Sheet:
        mask, picture = self.mask.reshape(self._shape)[index], self._pictures[index]
        known = self._draft, index, self._clicks[index], self._by_hand[index]
        return Sheet(picture, mask, self._label, *known)

    def _take(self, planes: dict[int, np.ndarray]) -> np.ndarray:
        self.mask = self.mask.copy()
        for index, plane in planes.items():
            self.mask.reshape(self._shape)[index] = plane
        return self.mask


def load_assist(folder: str | PathLike[str] | None = None, *, device: str = "auto") -> Assist:
    """Load SAM 2.1 from `folder`. Without one it is downloaded, the first time only."""
    from segssm.inference.assist.sam import Sam

    found = Path(folder).expanduser() if folder else weights.downloaded() or weights.download()
    return Assist(Sam(found, device=device))
