"""The Qt widgets behind a viewer, for which napari has no public names."""

from napari import Viewer
from qtpy.QtWidgets import QMainWindow, QOpenGLWidget


def main_window(viewer: Viewer) -> QMainWindow:
    return viewer.window._qt_window


def canvas_widget(viewer: Viewer) -> QOpenGLWidget:
    return main_window(viewer).centralWidget().findChild(QOpenGLWidget)
