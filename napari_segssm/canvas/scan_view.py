"""A scan as radiologists expect it: orientation, side markers, windows, and a wheel for slices."""

from napari import Viewer
from qtpy.QtCore import QEvent, QObject, Qt
from qtpy.QtGui import QWheelEvent
from qtpy.QtWidgets import QApplication, QLabel

from napari_segssm.canvas.host import canvas_widget

# The order of the axes (Superior, Posterior, Left), and where the camera puts the last two.
PLANES = {
    "Axial": ((0, 1, 2), ("down", "right")),
    "Coronal": ((1, 0, 2), ("up", "right")),
    "Sagittal": ((2, 0, 1), ("up", "right")),
}
# Level and width in Hounsfield units.
WINDOWS = {
    "Soft tissue": (40, 400),
    "Liver": (60, 160),
    "Lung": (-600, 1500),
    "Bone": (400, 1800),
    "Brain": (40, 80),
}
_AXIS_ENDS = (("I", "S"), ("A", "P"), ("R", "L"))
_WHEEL_NOTCH = 120


class ScanView(QObject):
    """Lives while a scan's layers do. `close` puts the viewer back as it was."""

    def __init__(self, viewer: Viewer) -> None:
        self._canvas = canvas_widget(viewer)
        super().__init__(self._canvas)
        self._viewer = viewer
        self._wheel = 0
        self._zooming = False
        self.markers = {side: QLabel(self._canvas) for side in ("top", "bottom", "left", "right")}
        for marker in self.markers.values():
            marker.setStyleSheet("background: black; color: #ffd54a; font: bold 14pt;")
            marker.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        # The markers follow the viewer, so they stay true after napari's own roll or transpose.
        self._events = (
            viewer.dims.events.order,
            viewer.dims.events.ndisplay,
            viewer.scene.camera.events.orientation,
        )
        for event in self._events:
            event.connect(self._mark_sides)
        self._canvas.installEventFilter(self)
        self._had_scale_bar = viewer.canvas.overlays.scale_bar.visible
        viewer.canvas.overlays.scale_bar.visible = True
        self.show_plane("Axial")

    @property
    def plane(self) -> str:
        return list(PLANES)[self._axes[0]]

    @property
    def _axes(self) -> list[int]:
        """The scan's axes in the order shown: across slices, down the canvas, along it."""
        dims = self._viewer.dims
        return [axis - (dims.ndim - 3) for axis in dims.order if axis >= dims.ndim - 3]

    def show_plane(self, plane: str) -> None:
        order, orientation = PLANES[plane]
        extra = self._viewer.dims.ndim - 3
        self._viewer.dims.ndisplay = 2
        self._viewer.dims.order = (*range(extra), *(extra + axis for axis in order))
        self._viewer.scene.camera.orientation2d = orientation
        self._mark_sides()

    def step(self, slices: int) -> None:
        dims = self._viewer.dims
        axis = dims.order[-3]
        dims.set_current_step(axis, dims.current_step[axis] + slices)

    def close(self) -> None:
        for event in self._events:
            event.disconnect(self._mark_sides)
        self._canvas.removeEventFilter(self)
        self._viewer.canvas.overlays.scale_bar.visible = self._had_scale_bar
        for widget in (*self.markers.values(), self):
            widget.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._mark_sides()
        if event.type() != QEvent.Type.Wheel or self._zooming:
            return False
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._zoom(event)
            return True
        self._wheel += event.angleDelta().y()
        slices = int(self._wheel / _WHEEL_NOTCH)
        self._wheel -= slices * _WHEEL_NOTCH
        self.step(slices)
        return True

    def _zoom(self, event: QWheelEvent) -> None:
        """napari zooms about the pointer when it gets the wheel without a modifier."""
        plain = QWheelEvent(
            *(event.position(), event.globalPosition(), event.pixelDelta(), event.angleDelta()),
            *(event.buttons(), Qt.KeyboardModifier.NoModifier, event.phase(), event.inverted()),
        )
        self._zooming = True
        QApplication.sendEvent(self._canvas, plain)
        self._zooming = False

    def _mark_sides(self) -> None:
        if self._viewer.dims.ndim < 3:
            return
        vertical, horizontal = (str(way) for way in self._viewer.scene.camera.orientation2d)
        top, bottom = _AXIS_ENDS[self._axes[1]][:: 1 if vertical == "down" else -1]
        left, right = _AXIS_ENDS[self._axes[2]][:: 1 if horizontal == "right" else -1]
        places = ((top, 0.5, 0), (bottom, 0.5, 1), (left, 0, 0.5), (right, 1, 0.5))
        for marker, (letter, x, y) in zip(self.markers.values(), places, strict=True):
            marker.setText(letter)
            marker.adjustSize()
            room = self._canvas.size() - marker.size()
            marker.move(round(room.width() * x), round(room.height() * y))
            marker.setVisible(self._viewer.dims.ndisplay == 2)
