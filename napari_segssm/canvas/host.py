"""The Qt widgets behind a viewer."""

from napari import Viewer
from napari.qt import QtViewer
from qtpy.QtWidgets import QApplication, QMainWindow, QOpenGLWidget


def main_window(viewer: Viewer) -> QMainWindow:
    windows = (each for each in QApplication.topLevelWidgets() if isinstance(each, QMainWindow))
    return next(
        window
        for window in windows
        if (view := window.findChild(QtViewer)) is not None and view.viewer is viewer
    )


def canvas_widget(viewer: Viewer) -> QOpenGLWidget:
    return main_window(viewer).findChild(QtViewer).findChild(QOpenGLWidget)
