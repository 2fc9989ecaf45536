"""Drives a real window. Clicks and keys enter at the window, as the window system's do."""

import time
from contextlib import contextmanager

import numpy as np
from qtpy.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from qtpy.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QWheelEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QAbstractButton, QApplication, QDialog, QMessageBox

from napari_segssm.canvas.host import canvas_widget, main_window
from napari_segssm.window import open_window, open_workbench

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    def __init__(self):
        self.viewer, self.workbench = open_window()
        self.window, self.canvas = main_window(self.viewer), canvas_widget(self.viewer)
        self.window.showNormal()
        self.window.setGeometry(0, 0, 1366, 700)
        self.activate()
        self._question = None
        self._watchdog = QTimer(self.window, interval=30_000, timeout=self._dismiss_stale_question)
        self._watchdog.start()

    def _dismiss_stale_question(self):
        """A question that no test expected must fail that test, not hang the run."""
        earlier, self._question = self._question, QApplication.activeModalWidget()
        if isinstance(earlier, QMessageBox) and earlier is self._question:
            earlier.reject()
            raise AssertionError(f"nobody answered {earlier.text()!r}")

    workspace = property(lambda self: self.workbench.workspace)
    session = property(lambda self: self.workspace.session)
    study = property(lambda self: self.session.study)
    document = property(lambda self: self.session and self.session.document)
    mask = property(lambda self: self.document.mask)
    view = property(lambda self: self.workbench.page.view)
    name = property(lambda self: self.session.record.name)

    @property
    def message(self):
        self.pump()
        shown = self.workbench.messages.message
        return shown.text().replace("\u200b", "") if shown.isVisible() else ""

    def pump(self, seconds=0.0):
        end = time.monotonic() + seconds
        while True:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            QApplication.processEvents()
            if time.monotonic() >= end:
                return
            time.sleep(0.005)

    def wait(self, condition, patience=90):
        end = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < end, f"gave up waiting; the window says {self.message!r}"
            self.pump(0.01)
        self.pump()

    def activate(self):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    def reset(self):
        for dialog in self.window.findChildren(QDialog):
            if dialog.isModal():
                dialog.reject()
        self.workbench = open_workbench(self.viewer)
        self.wait(lambda: not self.workspace.services.task)
        self.workspace.leave()
        self.workspace.services.tell("")
        self.canvas.makeCurrent()
        self.viewer.layers.clear()
        self.pump()

    def open(self, path):
        """Open a study or an image, and wait for its draft if there will be one."""
        self.workbench.open_paths([path])
        self.wait(lambda: not self.workspace.services.task)
        assert self.session, self.message
        self.wait_for_case()

    def wait_for_case(self, name=None):
        self.wait(
            lambda: (
                self.document
                and name in (None, getattr(self.session, "record", None) and self.name)
            )
        )
        self.wait(lambda: self.document.draft or not self.session.model)

    def wait_until_saved(self):
        self.wait(lambda: self.session.is_saved)

    def find(self, kind):
        return self.workbench.page.findChild(kind)

    def click(self, target, within=None, at=None, action=QTest.mouseClick):
        """Click a widget, or the visible button whose text starts so."""
        self.pump()
        if isinstance(target, str):
            buttons = [
                b for b in (within or self.workbench).findChildren(QAbstractButton) if b.isVisible()
            ]
            texts = [(b.text().replace("&", ""), b) for b in buttons]
            found = [b for text, b in texts if text == target] or [
                b for text, b in texts if text.startswith(target)
            ]
            assert len(found) == 1, f"{target!r} is not one of {[text for text, _ in texts]}"
            target = found[0]
            assert target.isEnabled()
            at = QPoint(9, target.height() // 2)
        top = target.window()
        action(top.windowHandle(), LEFT, PLAIN, target.mapTo(top, at or target.rect().center()))
        self.pump()

    def tab(self, title):
        bar = self.workbench.page.tabs.tabBar()
        index = [bar.tabText(index) for index in range(bar.count())].index(title)
        self.click(bar, at=bar.tabRect(index).center())

    def pick(self, choice, text):
        """Choose from a drop-down list."""
        self.pump()
        index = choice.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert index >= 0
        choice.setCurrentIndex(index)
        choice.activated.emit(index)
        self.pump()

    def key(self, *keys, action=QTest.keyClick):
        for key in keys:
            self.activate()
            combination = QKeySequence(key)[0]
            action(self.window.windowHandle(), combination.key(), combination.keyboardModifiers())
            self.pump()

    def type(self, field, text):
        field.window().activateWindow()
        self.wait(field.window().isActiveWindow)
        self.click(field)
        field.selectAll()
        QTest.keyClicks(QApplication.focusWidget(), text)

    @contextmanager
    def answering(self, text):
        """Press a button of the question that the block must bring up."""
        asked = []

        def answer():
            if dialog := QApplication.activeModalWidget():
                timer.stop()
                asked.append(dialog.text())
                next(b for b in dialog.buttons() if b.text().replace("&", "") == text).click()

        timer = QTimer(interval=10, timeout=answer)
        timer.start()
        try:
            yield asked
            self.wait(lambda: asked, patience=20)
        finally:
            timer.stop()

    def form(self, kind):
        self.wait(lambda: isinstance(QApplication.activeModalWidget(), kind))
        return QApplication.activeModalWidget()

    def drop(self, path, on):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        what = Qt.DropAction.CopyAction, data, LEFT, PLAIN
        place = QPointF(on.mapTo(self.window, on.rect().center()))
        QApplication.sendEvent(self.window.windowHandle(), QDragEnterEvent(place, *what))
        QApplication.sendEvent(self.window.windowHandle(), QDropEvent(place, *what))
        self.pump()

    def on_canvas(self, point):
        """Where the pixel with these indices along the two displayed axes is drawn."""
        camera, layer = self.viewer.scene.camera, self.view.mask
        axes = [axis - self.viewer.dims.ndim for axis in self.viewer.dims.displayed]
        down, across = (np.multiply(point, layer.scale[axes]) - camera.center[-2:]) * camera.zoom
        down *= 1 if str(camera.orientation2d[0]) == "down" else -1
        return QPoint(
            round(self.canvas.width() / 2 + across), round(self.canvas.height() / 2 + down)
        )

    def mouse(self, action, point):
        place = self.canvas.mapTo(self.window, self.on_canvas(point))
        arguments = (place,) if action.__name__ == "mouseMove" else (LEFT, PLAIN, place)
        action(self.window.windowHandle(), *arguments)
        # napari throttles the mouse.
        self.pump(0.03)

    def stroke(self, *points, release=True):
        self.mouse(QTest.mouseMove, points[0])
        self.mouse(QTest.mousePress, points[0])
        for point in points[1:]:
            self.mouse(QTest.mouseMove, point)
        if release:
            self.mouse(QTest.mouseRelease, points[-1])

    def wheel(self, notches, modifiers=PLAIN):
        place, turn = QPointF(self.canvas.rect().center()), QPoint(0, 120 * notches)
        phase = Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(
            place, place, QPoint(), turn, Qt.MouseButton.NoButton, modifiers, phase, False
        )
        QApplication.sendEvent(self.canvas, event)
        self.pump()

    def colour_at(self, point):
        """What the canvas really shows at a pixel of the image."""
        self.pump()
        place = self.on_canvas(point) * self.canvas.devicePixelRatio()
        return np.array(self.canvas.grabFramebuffer().pixelColor(place).getRgb()[:3])
