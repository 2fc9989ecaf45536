"""A held-out case under its approved outline and both models'. It leaves the canvas as it is."""

from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QPixmap
from qtpy.QtWidgets import QDialog, QLabel, QWidget

from napari_segssm.panels.widgets import button, column, label, row
from napari_segssm.state.study_session import StudySession
from segssm.improve.comparison import CaseResult
from segssm.improve.outlines import OUTLINES

# Of the screen's height.
_LARGEST = 0.7


class OutlineWindow(QDialog):
    def __init__(self, parent: QWidget, session: StudySession) -> None:
        super().__init__(parent)
        self._session = session
        self._case = 0
        self.picture = label()
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.keys = [(_line(colour), label(name)) for name, colour in OUTLINES.items()]
        legend = [widget for key in self.keys for widget in key]
        go = button("Open this case", self._open)
        self.setLayout(column(self.picture, row(*legend, None, go, spacing=8), spacing=8))
        self.layout().setContentsMargins(8, 8, 8, 8)

    def present(self, result: CaseResult, picture: Path) -> None:
        self._case = result.case
        where = "" if result.slice is None else f", slice {result.slice}"
        self.setWindowTitle(result.name + where)
        pixmap, tallest = QPixmap(str(picture)), round(_LARGEST * self.screen().size().height())
        if pixmap.height() > tallest:
            pixmap = pixmap.scaledToHeight(tallest, Qt.TransformationMode.SmoothTransformation)
        self.picture.setPixmap(pixmap)
        scores = zip(
            self.keys[1:], list(OUTLINES)[1:], (result.current, result.candidate), strict=True
        )
        for (line, text), name, dice in scores:
            text.setText(f"{name}: Dice {dice or 0:.3f}")
            for widget in (line, text):
                widget.setVisible(dice is not None)
        self.adjustSize()
        self.show()
        self.raise_()

    def _open(self) -> None:
        self.hide()
        self._session.open(self._case)


def _line(colour: tuple[int, int, int]) -> QLabel:
    pixmap, widget = QPixmap(20, 4), QLabel()
    pixmap.fill(QColor(*colour))
    widget.setPixmap(pixmap)
    return widget
