"""A napari window given over to the workbench, for people who came to annotate."""

from typing import Any

from napari import Viewer
from qtpy.QtCore import QObject
from qtpy.QtWidgets import QDockWidget, QWidget

from napari_segssm.canvas.host import main_window
from napari_segssm.workbench import Workbench


def open_workbench(viewer: Viewer) -> Workbench:
    """The viewer's workbench, which is added if it is not there yet."""
    dock, workbench = viewer.window.add_plugin_dock_widget("napari-segssm", "Annotate")
    dock.show()
    return workbench


def open_window() -> tuple[Viewer, Workbench]:
    viewer = Viewer(title="SegSSM", show=False, show_welcome_screen=False)
    window = main_window(viewer)
    # The dock has all that is needed, and napari's Window menu brings the others back.
    for dock in window.findChildren(QDockWidget):
        dock.hide()
    workbench = open_workbench(viewer)
    drops = _CanvasDrops(workbench)
    for widget in window.centralWidget().findChildren(QWidget):
        if widget.acceptDrops():
            widget.installEventFilter(drops)
    viewer.show()
    window.setGeometry(window.screen().availableGeometry())
    window.showMaximized()
    return viewer, workbench


class _CanvasDrops(QObject):
    """Files dropped on the canvas go to the workbench too, and not to napari's readers."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench = workbench

    def eventFilter(self, watched: QObject, event: Any) -> bool:
        return self._workbench.take_drop(event)
