"""Shows one document at a time in the viewer, and holds how the user likes it shown."""

from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Image as ImageLayer
from napari.layers import Layer
from napari.utils import Colormap
from psygnal import Signal
from qtpy.QtCore import QTimer

from napari_segssm.canvas.host import canvas_widget
from napari_segssm.canvas.mask_layer import Labels
from napari_segssm.canvas.scan_view import PLANES, WINDOWS, ScanView
from napari_segssm.readers import CLASSES_KEY, IMAGE_KEY
from napari_segssm.state.document import Document
from segssm.inference.cleanup import bounding_box

_FILL_OPACITY = 0.35
_DOUBT_COLOURS = Colormap([[1, 0.9, 0, 0], [1, 0.9, 0, 0.7]], name="segssm doubt")


class CaseView:
    # The tool, the class, the slice or a way of showing the mask changed.
    changed = Signal()
    # A new layer was made to paint on.
    mask_layer_made = Signal(object)

    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self._canvas = canvas_widget(viewer)
        self.document: Document | None = None
        self.picture: ImageLayer | None = None
        self.mask: Labels | None = None
        self.doubt: ImageLayer | None = None
        self.scan: ScanView | None = None
        self.tool = "paint"
        self.label = 1
        # The brush's width as a share of the image's, so that it suits the next image too.
        self.brush = 0.04
        self.outlined = False
        self.shows_doubt = False
        self.window = next(iter(WINDOWS))
        self._classes: dict[int, str] = {}
        self._doubt_source: object = None
        self._arrived_at: tuple[float, ...] = ()
        self._hidden = [layer for layer in viewer.layers if layer.visible]
        for layer in self._hidden:
            layer.visible = False
        # napari backs every overlay with a dark box, which would hide what is under the brush.
        viewer.canvas.overlays["_brush_circle"].box = False
        viewer.layers.selection.events.active.connect(self._keep_mask_active)
        viewer.dims.events.point.connect(self._announce)
        viewer.dims.events.order.connect(self._announce)

    @property
    def layers(self) -> list[Layer]:
        return [layer for layer in (self.picture, self.mask, self.doubt) if layer is not None]

    @property
    def lost_a_layer(self) -> bool:
        return any(layer not in self.viewer.layers for layer in self.layers)

    @property
    def has_moved(self) -> bool:
        """Whether the user has left the slice that `go_to_mask` chose."""
        return self.viewer.dims.point != self._arrived_at

    @property
    def axial_slice(self) -> int | None:
        """The axial slice on show; None for a photo, and in the other planes."""
        if not (self.scan and self.mask and self.document and self.scan.plane == "Axial"):
            return None
        position = self.mask.world_to_data(self.viewer.dims.point)[0]
        return int(np.clip(round(position), 0, len(self.document.mask) - 1))

    def show(self, document: Document | None) -> None:
        if document is self.document:
            return
        self.document = None
        if self.mask is not None and document is None:
            self.mask.load(None)
            for layer in self.layers:
                layer.visible = False
        if document is not None:
            self._load(document)
        self._announce()

    def set_classes(self, classes: dict[int, str]) -> None:
        self._classes = classes
        if self.mask is not None:
            self.mask.classes = tuple(classes)
            self.mask.metadata[CLASSES_KEY] = classes
        if self.label not in (0, *classes):
            self.set(label=min(classes))

    def set(self, **choices: Any) -> None:
        """Change any of `tool`, `label`, `brush`, `outlined`, `shows_doubt` and `window`."""
        vars(self).update(choices)
        self._apply_choices()
        if self.document and self.picture is not None and self.scan and "window" in choices:
            self.picture.contrast_limits = self.contrast
        self._announce()

    def show_plane(self, plane: str) -> None:
        if self.scan and self.document:
            self.scan.show_plane(plane)
            # A slice that misses the outline is no help, but going back to axial keeps its place.
            if plane != "Axial" and self.document.mask.any():
                axial = self.viewer.dims.point[-3]
                self.go_to_mask()
                self.viewer.dims.set_point(self.viewer.dims.ndim - 3, axial)
            self.fit()

    def go_to_slice(self, index: int) -> None:
        if self.scan and self.mask is not None:
            self.viewer.dims.set_point(self.viewer.dims.ndim - 3, index * self.mask.scale[0])

    def go_to_mask(self) -> None:
        """In a scan, go to the middle of what is outlined, in all three planes."""
        if self.scan and self.document and self.mask is not None:
            mask, ndim = self.document.mask, self.viewer.dims.ndim
            box = bounding_box(mask) or tuple(slice(0, length) for length in mask.shape)
            middle = np.array([(part.start + part.stop) // 2 for part in box]) * self.mask.scale
            self.viewer.dims.set_point(range(ndim - 3, ndim), middle)
            self._arrived_at = self.viewer.dims.point

    def peek(self, hidden: bool) -> None:
        """Hide the mask for a moment. Unlike an invisible layer, it keeps its tool."""
        if self.mask is not None and hidden:
            self.mask.opacity = 0
        elif not hidden:
            self._apply_choices()

    def make_current(self) -> None:
        """Call before removing a layer: freeing its textures in another context crashes later."""
        self._canvas.makeCurrent()

    def fit(self) -> None:
        """Fill the canvas with the image, whatever other layers the viewer holds."""
        if self.document and self.picture is not None:
            axes = [axis - self.viewer.dims.ndim for axis in self.viewer.dims.displayed[-2:]]
            shape, scale = np.array(self.document.mask.shape)[axes], self.picture.scale[axes]
            camera, canvas = self.viewer.scene.camera, self._canvas
            camera.center = (0, *((shape - 1) / 2 * scale))
            camera.zoom = 0.98 * min((canvas.height(), canvas.width()) / (shape * scale))

    def update_doubt(self) -> None:
        """Show or hide where the model was unsure."""
        draft = self.document.draft if self.document and self.shows_doubt else None
        if draft is not None and draft is not self._doubt_source and self.mask is not None:
            doubt = draft.uncertainty_map
            scale = self.mask.scale * np.array(draft.shape) / doubt.shape
            if self.doubt is None:
                options = {"colormap": _DOUBT_COLOURS, "contrast_limits": (0, 1), "rgb": False}
                layer = ImageLayer(doubt, name="Uncertainty", units=self.mask.units, **options)
                self.doubt = self._add(layer)
                self.doubt.interpolation2d = "linear"
                self.viewer.layers.selection.active = self.mask
            self.doubt.data = doubt
            self.doubt.scale = scale
            # Layers are placed by their first pixel's centre, and this one's pixels are larger.
            self.doubt.translate = (scale - self.mask.scale) / 2
        self._doubt_source = draft
        if self.doubt is not None and self.doubt.visible != (draft is not None):
            self.doubt.visible = draft is not None

    def close(self) -> None:
        """Take our layers away and bring the user's own back."""
        self.viewer.layers.selection.events.active.disconnect(self._keep_mask_active)
        self.viewer.dims.events.point.disconnect(self._announce)
        self.viewer.dims.events.order.disconnect(self._announce)
        self.document = None
        self._remove_layers()
        for layer in self._hidden:
            layer.visible = True

    def _load(self, document: Document) -> None:
        image = document.image
        if self.mask is None or self.mask.ndim != len(image.shape):
            self._remove_layers()
            self._make_layers(document)
        assert self.picture is not None and self.mask is not None
        # Oblique affines blank the canvas, so a scan is shown on its own grid, to scale.
        scale = image.spacing if image.is_volume and image.spacing else (1,) * len(image.shape)
        self.picture.data = image.pixels
        self.mask.load(document)
        for layer in (self.picture, self.mask):
            # So that napari's own File menu saves the mask with the right geometry.
            layer.metadata[IMAGE_KEY] = image
            if tuple(layer.scale) != tuple(scale):
                layer.scale = scale
            if not layer.visible:
                layer.visible = True
        if not self.scan:
            # The user may have left another layer turned, or in 3D.
            self.viewer.dims.update({"ndisplay": 2, "order": tuple(range(self.viewer.dims.ndim))})
        self.document = document
        self._apply_choices()
        self.viewer.layers.selection.active = self.mask
        self.go_to_mask()
        self.fit()

    def _make_layers(self, document: Document) -> None:
        image = document.image
        units = "mm" if image.is_volume else None
        limits = self.contrast if image.is_volume else (0, 255)
        options = {"rgb": not image.is_volume, "contrast_limits": limits, "units": units}
        self.picture = self._add(
            ImageLayer(image.pixels, name="Image", interpolation2d="linear", **options)
        )
        self.mask = mask = self._add(Labels(len(image.shape), units=units))
        self.set_classes(self._classes)
        mask.events.mode.connect(self._follow_layer)
        mask.events.selected_label.connect(self._follow_layer)
        mask.events.brush_size.connect(self._follow_brush)
        if image.is_volume:
            self.picture.axis_labels = tuple(f"{plane} slice" for plane in PLANES)
            self.scan = ScanView(self.viewer)
        self.mask_layer_made.emit(mask)

    def _add(self, layer: Any) -> Any:
        layer.locked = True
        return self.viewer.add_layer(layer)

    def _remove_layers(self) -> None:
        layers = self.layers
        if self.mask is not None:
            self.mask.load(None)
        if self.scan and self.viewer.dims.ndim >= 3:
            self.scan.show_plane("Axial")
        if self.scan:
            self.scan.close()
        self.picture = self.mask = self.doubt = self.scan = self._doubt_source = None
        for layer in layers:
            if layer in self.viewer.layers:
                self.make_current()
                layer.locked = False
                self.viewer.layers.remove(layer)

    @property
    def contrast(self) -> tuple[float, float]:
        level, width = WINDOWS[self.window]
        return level - width / 2, level + width / 2

    def _apply_choices(self) -> None:
        if self.document is None or self.mask is None:
            return
        extent = max(self.document.mask.shape[-2:])
        wanted = {
            "mode": self.tool,
            "selected_label": self.label,
            "brush_size": max(1, round(self.brush * extent)),
            "contour": max(1, round(extent / 400)) if self.outlined else 0,
            "opacity": 1.0 if self.outlined else _FILL_OPACITY,
        }
        # The layer's events must not overwrite choices that it has yet to receive.
        document, self.document = self.document, None
        for name, value in wanted.items():
            if getattr(self.mask, name) != value:
                setattr(self.mask, name, value)
        self.document = document
        self.update_doubt()

    def _follow_layer(self) -> None:
        """napari's own keys and controls change the tool too."""
        if self.document and self.mask is not None:
            self.tool, self.label = self.mask.mode, self.mask.selected_label
            self._announce()

    def _follow_brush(self) -> None:
        if self.document and self.mask is not None:
            self.brush = self.mask.brush_size / max(self.document.mask.shape[-2:])
            self._announce()

    def _keep_mask_active(self) -> None:
        """Painting and undo only work on the active layer."""
        # napari is still in the middle of selecting.
        QTimer.singleShot(0, self._activate_mask)

    def _activate_mask(self) -> None:
        active = self.viewer.layers.selection.active
        if active in (None, self.picture, self.doubt) and self.document and not self.lost_a_layer:
            self.viewer.layers.selection.active = self.mask

    def _announce(self) -> None:
        self.changed.emit()
