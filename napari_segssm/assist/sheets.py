"""Open documents as the engine's sheets, with the views of them that are embedded already."""

from weakref import WeakKeyDictionary

from napari_segssm.state.document import Document, planes
from segssm.inference.assist.picture import Picture
from segssm.inference.assist.sheet import Sheet
from segssm.io.reading import SOFT_TISSUE_WINDOW

_KEPT_SLICES = 16


class Sheets:
    def __init__(self) -> None:
        # The Hounsfield units on show, so that SAM sees what the user does.
        self.window: tuple[float, float] = SOFT_TISSUE_WINDOW
        # The version and the class for which each picture's likely views were embedded.
        self.prepared: WeakKeyDictionary[Picture, tuple[int, int]] = WeakKeyDictionary()
        self._pictures: WeakKeyDictionary[Document, dict[int, Picture]] = WeakKeyDictionary()

    def picture(self, document: Document, index: int) -> Picture:
        kept, image = self._pictures.setdefault(document, {}), document.image
        picture = kept.pop(index, None)
        if picture is None or (image.is_volume and picture.window != self.window):
            picture = Picture(image.pixels[index] if image.is_volume else image.pixels, self.window)
        kept[index] = picture
        if len(kept) > _KEPT_SLICES:
            del kept[next(iter(kept))]
        return picture


def sheet_of(document: Document, index: int, label: int, picture: Picture) -> Sheet:
    """Made on a background thread, so it is good only if the slice has not changed meanwhile."""
    clicks = document.origin.clicks(index, label)
    mask = planes(document.mask)[index].copy()
    return Sheet(picture, mask, label, document.draft, index, clicks, document.set_by_hand(index))
