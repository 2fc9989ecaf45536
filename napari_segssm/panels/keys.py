"""The keyboard, for as long as a study or an image is open."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from qtpy.QtCore import QEvent, QObject, Qt
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QApplication

from napari_segssm.canvas.host import main_window
from napari_segssm.canvas.mask_layer import ASSIST
from napari_segssm.panels.commands import Commands

Action = Callable[[], Any]


class Keys(QObject):
    def __init__(self, commands: Commands, carry: Action) -> None:
        view = commands.view
        self._window = main_window(view.viewer)
        super().__init__(self._window)
        self._viewer = view.viewer
        # Holding one of these down must not approve or skip a run of unseen cases.
        once: dict[str, Action] = {
            "A": commands.approve,
            "Control-Enter": commands.approve,
            "0": commands.approve_empty,
            "Q": commands.flag,
            "S": commands.skip,
            "R": commands.segment,
            "Shift-A": commands.approve_slice,
            "Shift-R": commands.segment_slice,
            "Control-S": commands.save,
            "W": partial(view.set, tool=ASSIST),
            "Shift-W": carry,
            "B": partial(view.set, tool="paint"),
            "E": partial(view.set, tool="erase"),
            "P": partial(view.set, tool="polygon"),
            "F": partial(view.set, tool="fill"),
            "M": partial(view.set, tool="pan_zoom"),
            "C": commands.clear,
            "O": lambda: view.set(outlined=not view.outlined),
            "U": lambda: view.set(shows_doubt=not view.shows_doubt),
            "Home": view.fit,
            **{str(place + 1): partial(commands.pick_class, place) for place in range(9)},
        }
        repeating: dict[str, Action] = {
            "N": partial(commands.step_case, 1),
            "PageDown": partial(commands.step_case, 1),
            "Shift-N": partial(commands.step_case, -1),
            "PageUp": partial(commands.step_case, -1),
            "Up": partial(commands.step_slice, 1),
            "Down": partial(commands.step_slice, -1),
            "[": partial(commands.resize_brush, -1),
            "]": partial(commands.resize_brush, 1),
            "Control-Z": commands.undo,
            "Control-Shift-Z": commands.redo,
            # napari would switch to 3D.
            "Control-Y": commands.redo,
        }
        self._bindings: dict[str, Any] = {key: _once(action) for key, action in once.items()}
        self._bindings |= {key: _repeating(action) for key, action in repeating.items()}
        self._bindings["H"] = _while_held(view.peek)
        self._viewer_keymap = dict(self._viewer.keymap)
        # The active layer's keys beat the viewer's, so both get ours.
        self.bind(self._viewer)
        view.mask_layer_made.connect(self.bind)
        self._window.installEventFilter(self)

    def bind(self, owner: Any) -> None:
        for key, binding in self._bindings.items():
            owner.bind_key(key, binding, overwrite=True)

    def close(self) -> None:
        self._viewer.keymap.clear()
        self._viewer.keymap.update(self._viewer_keymap)
        self._window.removeEventFilter(self)
        self.deleteLater()

    def eventFilter(self, watched: QObject, event: Any) -> bool:
        """Keep Ctrl+S from napari's menu, which would save layers in a way that loses geometry."""
        if event.type() == QEvent.Type.ShortcutOverride and event.matches(
            QKeySequence.StandardKey.Save
        ):
            event.accept()
            return True
        return False


def _repeating(action: Action) -> Callable[[Any], None]:
    def press(_: Any) -> None:
        # In the middle of a stroke, the rest of it would land on another case or slice.
        if QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            action()

    return press


def _once(action: Action) -> Callable[[Any], Iterator[None]]:
    """napari does not repeat a generator until its key has been released."""

    def press(owner: Any) -> Iterator[None]:
        _repeating(action)(owner)
        yield

    return press


def _while_held(action: Callable[[bool], None]) -> Callable[[Any], Iterator[None]]:
    def hold(_: Any) -> Iterator[None]:
        action(True)
        yield
        action(False)

    return hold
