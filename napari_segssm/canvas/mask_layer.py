"""The layer that the user paints on. One layer serves case after case."""

from typing import Any

import napari.layers
import numpy as np
from napari.utils.colormaps import CyclicLabelColormap
from qtpy.QtCore import QTimer

from napari_segssm.state.document import Document
from segssm.inference.cleanup import bounding_box
from segssm.io.palette import label_colour

# napari has no room for another mode, so the assist tool takes over its label picker's.
ASSIST = "pick"


# napari finds a layer's writers and menus by the name of its class.
class Labels(napari.layers.Labels):
    """Labels whose undo history belongs to the document on show.

    Making a layer for each case takes a third of a second, and napari's own history would outlive
    a change of data and undo one case's strokes into the next.

    `_overlays` and `_calculate_contour` are private to napari, which has no public way to drop a
    half-drawn polygon, turn off the right button's stroke or draw contours faster.
    """

    document: Document | None = None
    classes: tuple[int, ...] = (1,)
    mode: str
    selected_label: int

    def __init__(self, ndim: int, **options: Any) -> None:
        # napari's first colour is a dark brown that vanishes on a lesion. A cycle this long never
        # repeats, and spares the seconds that a DirectLabelColormap takes to compile.
        colours = np.array([[*label_colour(label), 255 * (label > 0)] for label in range(256)])
        colormap = CyclicLabelColormap(colors=colours / 255)
        super().__init__(np.zeros((1,) * ndim, np.uint8), name="Mask", colormap=colormap, **options)
        self.events.labels_update.connect(self._on_brush)
        self.events.paint.connect(self._on_stroke_end)
        self.events.data.connect(self._on_data)
        self.events.mode.connect(self._on_mode)
        self.events.selected_label.connect(self._keep_to_classes)

    def load(self, document: Document | None) -> None:
        """Show `document`'s mask. Without one there is nothing to paint on."""
        # A half-drawn polygon belongs to the old case.
        self._overlays["polygon"].points = []
        if self.document:
            self.document.settle()
            self.document.rewritten.disconnect(self._redraw)
        self.document = None
        self.data = document.mask if document else np.zeros((1,) * self.ndim, np.uint8)
        self.editable = document is not None
        self.document = document
        if document:
            document.rewritten.connect(self._redraw)

    @property
    def help(self) -> str:
        """napari's hints in the status bar name keys that mean something else here."""
        return ""

    @help.setter
    def help(self, text: str) -> None:
        pass

    def undo(self) -> None:
        if self.document:
            self.document.undo()

    def redo(self) -> None:
        if self.document:
            self.document.redo()

    def _redraw(self) -> None:
        self.refresh()

    def _on_brush(self) -> None:
        if self.document:
            self.document.touch()

    def _on_stroke_end(self) -> None:
        if self.document:
            self.document.touch()
            # For a polygon or a fill, this event comes before the pixels change.
            QTimer.singleShot(0, self.document.settle)

    def _on_data(self) -> None:
        """Another plugin gave the layer a new array: make that an ordinary edit."""
        if self.document and self.data is not self.document.mask:
            given, self.data = self.data, self.document.mask
            if given.shape == self.document.mask.shape:
                self.document.edit(given)

    def _on_mode(self) -> None:
        # A stray right click would start a stroke that goes on with no button held.
        self._overlays["brush_stroke"].enabled = False
        if self.mode == ASSIST:
            callbacks = self.mouse_drag_callbacks
            callbacks[:] = [each for each in callbacks if each.__name__ != "pick"]
        # Transforming would move the mask on screen but not in what is saved.
        if self.mode == "transform":
            self.mode = "pan_zoom"

    def _keep_to_classes(self) -> None:
        if self.selected_label not in (0, *self.classes):
            self.selected_label = self.classes[0]

    def _calculate_contour(
        self, labels: np.ndarray, data_slice: tuple[slice, ...]
    ) -> np.ndarray | None:
        """The same job as napari's, which takes half a second on a large photo."""
        if self.contour < 1 or labels.ndim > 2:
            return super()._calculate_contour(labels, data_slice)
        width = self.contour
        wide = tuple(slice(max(part.start - width, 0), part.stop + width) for part in data_slice)
        edges = outline(labels[wide], width)
        pairs = zip(data_slice, wide, strict=True)
        return edges[tuple(slice(a.start - b.start, a.stop - b.start) for a, b in pairs)]


def warm_up() -> None:
    """napari loads pandas and a table of units with its first layer, which takes a second."""
    Labels(2)


def outline(labels: np.ndarray, width: int) -> np.ndarray:
    """The labels that lie `width` pixels or less inside their region's edge."""
    result = np.zeros_like(labels)
    if (box := bounding_box(labels > 0)) is None:
        return result
    region = labels[box]
    padded = np.pad(region, width)
    rows, columns = region.shape
    edge = np.zeros(region.shape, bool)
    for row, column in ((0, width), (2 * width, width), (width, 0), (width, 2 * width)):
        edge |= padded[row : row + rows, column : column + columns] != region
    result[box] = region * edge
    return result
