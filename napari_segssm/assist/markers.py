"""Clicks and boxes, drawn over the canvas at a size that does not change with the zoom."""

from typing import Any

import numpy as np
from qtpy.QtCore import QEvent, QObject, QPoint, QRect, Qt
from qtpy.QtWidgets import QLabel

from napari_segssm.canvas.case_view import CaseView
from napari_segssm.canvas.host import canvas_widget
from segssm.inference.assist.prompts import Box, Click

_SIZE = 15
_DOT = f"color: white; border: 1px solid white; border-radius: {_SIZE // 2}px; font: bold 11px;"
_LOOKS = {
    "+": f"{_DOT} background: #1d8348; padding: 0;",
    "−": f"{_DOT} background: #c62828; padding: 0;",
    "": "background: transparent; border: 2px dashed #ffd54a;",
}


class Markers(QObject):
    """Plain widgets: a layer would take a third of a second to add, and the keyboard with it."""

    def __init__(self, view: CaseView) -> None:
        self._canvas = canvas_widget(view.viewer)
        super().__init__(self._canvas)
        self._view = view
        self.shown: dict[Click | Box, QLabel] = {}
        camera = view.viewer.scene.camera.events
        self._events = camera.center, camera.zoom, camera.orientation, view.viewer.dims.events.order
        for event in self._events:
            event.connect(self._place)
        self._canvas.installEventFilter(self)

    def show(self, prompts: list[Click | Box]) -> None:
        for prompt in self.shown.keys() - prompts:
            marker = self.shown.pop(prompt)
            marker.hide()
            marker.deleteLater()
        for prompt in set(prompts) - self.shown.keys():
            sign = "" if isinstance(prompt, Box) else "−+"[prompt.include]
            marker = self.shown[prompt] = QLabel(sign, self._canvas)
            marker.setAlignment(Qt.AlignmentFlag.AlignCenter)
            marker.setStyleSheet(_LOOKS[sign])
            marker.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._place()

    def close(self) -> None:
        for event in self._events:
            event.disconnect(self._place)
        self._canvas.removeEventFilter(self)
        self.show([])
        self.deleteLater()

    def eventFilter(self, watched: QObject, event: Any) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        for prompt, marker in self.shown.items() if self._view.mask is not None else ():
            if isinstance(prompt, Box):
                first = self._on_canvas(prompt.top - 0.5, prompt.left - 0.5)
                area = QRect(first, self._on_canvas(prompt.bottom - 0.5, prompt.right - 0.5))
            else:
                area = QRect(0, 0, _SIZE, _SIZE)
                area.moveCenter(self._on_canvas(prompt.row, prompt.column))
            marker.setGeometry(area.normalized())
            marker.show()

    def _on_canvas(self, row: float, column: float) -> QPoint:
        viewer, layer = self._view.viewer, self._view.mask
        assert layer is not None
        camera, world = viewer.scene.camera, np.multiply((row, column), layer.scale[-2:])
        if viewer.dims.displayed[-1] < viewer.dims.displayed[-2]:
            world = world[::-1]
        ways = [1 if str(way) in ("down", "right") else -1 for way in camera.orientation2d]
        down, across = (world - camera.center[-2:]) * camera.zoom * ways
        middle = self._canvas.size() / 2
        return QPoint(round(middle.width() + across), round(middle.height() + down))
