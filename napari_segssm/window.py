"""A napari window given over to the workbench, for people who came to annotate."""

from napari import Viewer
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDockWidget, QLabel, QVBoxLayout

from napari_segssm.canvas.host import canvas_widget, main_window
from napari_segssm.intake import Intake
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
    Intake(viewer, window)
    _invite_drops(viewer)
    viewer.show()
    window.setGeometry(window.screen().availableGeometry())
    window.showMaximized()
    return viewer, workbench


def _invite_drops(viewer: Viewer) -> None:
    """Say so on the canvas, for as long as it is empty."""
    canvas = canvas_widget(viewer)
    invitation = QLabel("Drop images here")
    invitation.setStyleSheet("background: transparent; color: grey; font-size: 20pt;")
    QVBoxLayout(canvas).addWidget(invitation, alignment=Qt.AlignmentFlag.AlignCenter)
    for event in (viewer.layers.events.inserted, viewer.layers.events.removed):
        event.connect(lambda: invitation.setVisible(not viewer.layers))
