"""The assist tool's mouse, its markers, and its button for scans."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from qtpy.QtCore import QTimer

from napari_segssm.assist.carrier import carry_from
from napari_segssm.assist.consent import obtain_model
from napari_segssm.assist.markers import Markers
from napari_segssm.canvas.mask_layer import ASSIST, Labels
from napari_segssm.panels.commands import Commands
from napari_segssm.panels.widgets import Panel, button, column
from napari_segssm.state.document import planes
from segssm.inference.assist.prompts import Box, Click
from segssm.inference.assist.sheet import honours

# A hand that moves fewer screen pixels than this meant a click.
_SLIP = 6
_RIGHT_BUTTON = 2
_SLOW_MS = 200


class AssistTool(Panel):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands, self._session, self._view = commands, commands.session, commands.view
        self._assister = commands.session.assister
        self.markers = Markers(self._view)
        self._dragged: Box | None = None
        self._other_tool = self._view.tool
        self._live = True
        self._was_chosen = self._asking = False
        # Without a GPU, drawing a click's marker at once would hold up its answer by a third.
        self._slow = QTimer(self, interval=_SLOW_MS, singleShot=True)
        self._slow.timeout.connect(self._on_slow)
        tip = "Follow this slice's outline up and down until the organ ends (Shift+W)"
        self.carry_button = button("Carry to the next slices", self.carry, tip)
        self.setLayout(column(self.carry_button))
        self._view.mask_layer_made.connect(self._listen)
        self._view.changed.connect(self._on_view)
        self._session.changed.connect(self._mark)

    def carry(self) -> None:
        if self._view.scan and (index := self._commands.slice()) is not None and self._has_model():
            if self._assister.folder:
                carry_from(self._session, index, self._label)
            else:
                self._session.services.tell("Carry the outline once the model has arrived.")

    def dismantle(self) -> None:
        self._live = False
        self._slow.stop()
        self._view.changed.disconnect(self._on_view)
        self._session.changed.disconnect(self._mark)
        self.markers.close()

    @property
    def _label(self) -> int:
        return self._view.label or min(self._session.classes, default=1)

    @property
    def _index(self) -> int | None:
        """The plane that a click would land on."""
        return self._view.axial_slice if self._view.scan else 0

    def _listen(self, layer: Labels) -> None:
        layer.mouse_drag_callbacks.append(self._on_press)

    def _on_view(self) -> None:
        view, chosen = self._view, self._view.tool == ASSIST
        self.setVisible(view.scan is not None)
        if not chosen and view.tool != "pan_zoom":
            self._other_tool = view.tool
        if chosen and not self._was_chosen:
            # Not from here: the key that chose the tool is still down.
            self._session.services.post(self._has_model)
        self._was_chosen = chosen
        self._assister.look_at(self._index if chosen else None, self._label, view.contrast)
        self._mark()

    def _has_model(self) -> bool:
        if not self._live or self._asking:
            return False
        self._asking = True
        has_it = obtain_model(self, self._session, self._give_up)
        self._asking = False
        if not has_it:
            self._give_up()
        return has_it

    def _give_up(self) -> None:
        if self._live:
            self._assister.cancel()
            if self._view.tool == ASSIST:
                self._view.set(tool=self._other_tool)

    def _on_press(self, layer: Labels, event: Any) -> Iterator[None]:
        document, index = self._session.document, self._index
        if self._view.tool != ASSIST or document is None or event.button > _RIGHT_BUTTON:
            return
        if index is None or self._view.viewer.dims.ndisplay != 2:
            self._session.services.tell("Assist works on axial slices. Switch to that plane first.")
            return
        # Otherwise vispy draws the scene twice more, to find what lies under the mouse.
        event.handled = True
        keys = {key.name for key in event.modifiers}
        include = event.button != _RIGHT_BUTTON and not keys & {"Alt", "Shift"}
        mask, pressed, start = planes(document.mask)[index], event.pos, _pixel(layer, event)
        if click := self._click_at(mask, start, include):
            self._assister.expect(index, *click)
        while event.type != "mouse_release":
            yield
            corners = np.sort([start, _pixel(layer, event)], axis=0) + np.array([[0], [1]])
            far = np.abs(np.subtract(event.pos, pressed)).max() >= _SLIP
            box = Box(*corners.ravel().tolist()).widened(0, mask.shape) if far else None
            self._dragged = box if include and box and min(box.shape) > 0 else None
            self._mark()
        box, self._dragged = self._dragged, None
        self._mark()
        if (document, index) != (self._session.document, self._index):
            return
        if box and self._view.label:
            self._ask(index, self._label, box)
        elif click := self._click_at(mask, start, include):
            self._ask(index, *click)

    def _click_at(
        self, mask: np.ndarray, pixel: tuple[int, int], include: bool
    ) -> tuple[int, Click] | None:
        """The class that a click is about, and the click. None beside the image."""
        if not Box(0, 0, *mask.shape).holds(*pixel):
            return None
        # With background chosen every tool erases, and what is erased is what was clicked.
        include = include and self._view.label != 0
        return self._label if include else int(mask[pixel]) or self._label, Click(*pixel, include)

    def _ask(self, index: int, label: int, prompt: Click | Box) -> None:
        self._assister.ask(index, label, prompt)
        if isinstance(prompt, Box):
            self._mark()
        self._slow.start()
        # The user may have to be asked again, which must wait until the mouse is done.
        self._session.services.post(self._has_model)

    def _on_slow(self) -> None:
        if self._assister.waiting:
            self._session.changed.emit()

    def _mark(self) -> None:
        document, index = self._view.document, self._index
        prompts: list[Click | Box] = []
        if document and index is not None and self._view.tool == ASSIST:
            mask = planes(document.mask)[index]
            marks = (each for each in document.origin.marks if each.plane == index)
            prompts += [each.click for each in marks if honours(mask, each.label, each.click)]
            if document is self._session.document:
                prompts += [each.prompt for each in self._assister.waiting if each.index == index]
            prompts += [self._dragged] if self._dragged else []
        self.markers.show(prompts)


def _pixel(layer: Labels, event: Any) -> tuple[int, int]:
    row, column = layer.world_to_data(event.position)[-2:]
    return round(row), round(column)
