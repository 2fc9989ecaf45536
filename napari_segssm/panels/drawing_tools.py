"""Assist, brush, eraser, polygon and fill, the class that they draw, and undo."""

import math
from functools import partial

from qtpy.QtCore import QSize, Qt
from qtpy.QtGui import QIcon
from qtpy.QtWidgets import QSizePolicy, QToolButton

from napari_segssm.canvas.mask_layer import ASSIST
from napari_segssm.panels.commands import BRUSH_RANGE, Commands
from napari_segssm.panels.widgets import (
    Choice,
    Panel,
    button,
    column,
    label,
    row,
    set_quietly,
    slider,
    swatch,
)

# napari's mode: our name, its icon, its key, and how it is used.
TOOLS = {
    ASSIST: ("Assist", "add", "W", "Click adds, right-click removes. Or drag a box."),
    "paint": ("Brush", "paint", "B", "Drag to add. Hold Space to move the image."),
    "erase": ("Eraser", "erase", "E", "Drag to remove. Hold Space to move the image."),
    "polygon": ("Polygon", "polygon", "P", "Click the corners, then double-click."),
    "fill": ("Fill", "fill", "F", "Click inside a closed outline to fill it."),
    "pan_zoom": ("Move", "pan_arrows", "M", "Drag to move. Home shows the whole image."),
}
_SIZE_STEPS = 20


class DrawingTools(Panel):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._session, self._view = commands.session, commands.view
        self._theme = ""
        self.tools = {mode: self._tool_button(mode) for mode in TOOLS}
        self._hint = label("", "quiet")
        self.classes = Choice(lambda number: self._view.set(label=number), "What to draw (1 to 9)")
        low, high = (round(_SIZE_STEPS * math.log(share)) for share in BRUSH_RANGE)
        self.brush = slider(low, high, self._on_size, "The size of the brush and eraser ([ and ])")
        self.undo = button(
            "Undo", commands.undo, "Take back the last change (Ctrl+Z)", repeats=True
        )
        self.redo = button("Redo", commands.redo, "Ctrl+Y", repeats=True)
        self.clear = button("Clear", commands.clear, "Erase everything and start again (C)")
        self.setLayout(
            column(
                row(*self.tools.values(), spacing=3),
                self._hint,
                row(label("Draw"), self.classes, self.undo, self.redo),
                row(label("Size"), self.brush, self.clear),
            )
        )

    def refresh(self) -> None:
        view, document = self._view, self._session.document
        for mode, tool in self.tools.items():
            tool.setChecked(mode == view.tool)
            if self._theme != view.viewer.theme:
                tool.setIcon(QIcon(f"theme_{view.viewer.theme}:/{TOOLS[mode][1]}.svg"))
        self._theme = view.viewer.theme
        self._hint.setText(TOOLS[view.tool][3] if view.tool in TOOLS else "")
        classes = self._session.classes
        entries = [(name, number) for number, name in classes.items()]
        if self.classes.offer([*entries, ("background (erases)", 0)], view.label):
            for index, number in enumerate(classes):
                self.classes.setItemIcon(index, swatch(number))
        set_quietly(self.brush, round(_SIZE_STEPS * math.log(view.brush)))
        self.clear.setText("Clear slice" if view.scan else "Clear")
        self.undo.setEnabled(
            bool(document and (document.can_undo or self._session.assister.waiting))
        )
        self.redo.setEnabled(bool(document and document.can_redo))

    def _tool_button(self, mode: str) -> QToolButton:
        name, _, key, _ = TOOLS[mode]
        tool = QToolButton(text=name, checkable=True, toolTip=f"{name} ({key})")
        tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        tool.setIconSize(QSize(20, 20))
        tool.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        tool.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tool.clicked.connect(partial(self._on_tool, mode))
        return tool

    def _on_tool(self, mode: str, *_: object) -> None:
        self._view.set(tool=mode)

    def _on_size(self, value: int) -> None:
        self._view.set(brush=math.exp(value / _SIZE_STEPS))
