"""In a window given over to the workbench, what napari would open as layers goes there instead."""

from pathlib import Path
from typing import Any

from napari import Viewer
from napari.layers import Image as ImageLayer
from qtpy.QtCore import QObject, QTimer
from qtpy.QtWidgets import QMainWindow, QWidget

from napari_segssm.canvas.host import canvas_widget
from napari_segssm.canvas.open_layer import image_reader
from napari_segssm.readers import KIND_KEY
from napari_segssm.workbench import DROP_EVENTS, Workbench


class Intake(QObject):
    """Takes files dropped on the canvas, samples, and files that would cover the open case."""

    def __init__(self, viewer: Viewer, window: QMainWindow) -> None:
        super().__init__(window)
        self._viewer = viewer
        self._layers: list[ImageLayer] = []
        # napari is still in the middle of adding them.
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._hand_over)
        viewer.layers.events.inserted.connect(self._on_inserted)
        for widget in window.centralWidget().findChildren(QWidget):
            if widget.acceptDrops():
                widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: Any) -> bool:
        workbench = self._workbench() if event.type() in DROP_EVENTS else None
        return workbench is not None and workbench.take_drop(event)

    def _workbench(self) -> Workbench | None:
        """The dock can be closed, and opened anew."""
        docked = self._viewer.window.dock_widgets.values()
        return next((each for each in docked if isinstance(each, Workbench)), None)

    def _on_inserted(self, event: Any) -> None:
        layer, workbench = event.value, self._workbench()
        if workbench is None or not isinstance(layer, ImageLayer):
            return
        covers_case = (layer.source.path or layer.source.sample) and workbench.workspace.session
        if covers_case or KIND_KEY in layer.metadata:
            self._layers.append(layer)
            self._soon.start()

    def _hand_over(self) -> None:
        viewer, workbench = self._viewer, self._workbench()
        layers, self._layers = [each for each in self._layers if each in viewer.layers], []
        if workbench is None or not layers:
            return
        for layer in layers:
            canvas_widget(viewer).makeCurrent()
            viewer.layers.remove(layer)
        if paths := [Path(layer.source.path) for layer in layers if layer.source.path]:
            workbench.open_paths(paths)
        elif workbench.may_leave():
            sample = layers[-1]
            workbench.workspace.open_image(*image_reader(sample), sample.metadata.get(KIND_KEY))
