"""The list of keys, in a small window that can stay open beside the work."""

from qtpy.QtCore import Qt
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QDialog, QFormLayout, QWidget

from napari_segssm.panels.widgets import label

KEYS = {
    "A": "Approve, and go to the next case to do",
    "0": "Approve that there is nothing to outline",
    "Q, S": "Flag, skip",
    "N, Shift+N": "Next case, previous case",
    "W": "Assist: click to add, right-click to remove, or drag a box",
    "B, E, P, F, M": "Brush, eraser, polygon, fill, move",
    "[, ]": "Smaller brush, larger brush",
    "C": "Clear the image, or the slice",
    "1 to 9": "Choose what to draw",
    "Ctrl+Z, Ctrl+Y": "Undo, redo",
    "R": "Ask the model for a draft",
    "O, U": "Outline only, uncertainty",
    "Hold H": "Hide the mask",
    "Hold Space": "Drag the image",
    "Home": "Show the whole image",
    "Wheel": "Zoom. In a scan: change slice, or zoom with Ctrl",
    "Up, Down": "Change slice",
    "Shift+R, Shift+A": "Segment this slice, approve this slice",
    "Shift+W": "Carry this slice's outline to the next slices",
}


def show_keys(parent: QWidget) -> None:
    window = QDialog(parent, windowTitle="Keys")
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    table = QFormLayout(window)
    control = QKeySequence("Ctrl+Z").toString(QKeySequence.SequenceFormat.NativeText)[:-1]
    for keys, action in KEYS.items():
        table.addRow(label(keys.replace("Ctrl+", control), "heading"), label(action))
    window.show()
