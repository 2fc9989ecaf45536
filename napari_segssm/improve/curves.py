"""Loss and Dice over the minutes of a run."""

from typing import Any

import pyqtgraph
from qtpy.QtCore import Qt

from segssm.fit.run_folder import Record

# Legible on napari's dark and light themes alike.
_INK, _TRAINING, _VALIDATION = "#8a919c", "#e08a1e", "#3d8bfd"


class Curves(pyqtgraph.GraphicsLayoutWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setBackground(None)
        self.setStyleSheet("background: transparent")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFixedHeight(260)
        self.ci.setContentsMargins(0, 4, 4, 0)
        self._records: list[Record] = []
        dice, loss = self._panel(0, "Dice"), self._panel(1, "Loss")
        loss.setLabel("bottom", "Minutes")
        loss.addLegend(offset=(-1, 1), labelTextColor=_INK, verSpacing=-8)
        self.lines = {
            key: panel.plot(
                name=name,
                pen=pyqtgraph.mkPen(colour, width=2),
                antialias=True,
                symbol="o",
                symbolSize=4,
                symbolPen=None,
                symbolBrush=colour,
            )
            for key, panel, name, colour in (
                ("val_dice", dice, None, _VALIDATION),
                ("train_loss", loss, "training", _TRAINING),
                ("val_loss", loss, "validation", _VALIDATION),
            )
        }

    def plot(self, records: list[Record]) -> None:
        if records == self._records:
            return
        self._records = records
        for key, line in self.lines.items():
            known = [each for each in records if each[key] is not None]
            line.setData([each["seconds"] / 60 for each in known], [each[key] for each in known])

    def wheelEvent(self, event: Any) -> None:
        # The wheel scrolls the tab.
        event.ignore()

    def _panel(self, place: int, title: str) -> pyqtgraph.PlotItem:
        panel = self.addPlot(row=place, col=0, enableMenu=False)
        panel.setMouseEnabled(False, False)
        panel.hideButtons()
        panel.setLabel("left", title)
        panel.getAxis("left").setWidth(52)
        for side in ("left", "bottom"):
            axis = panel.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(_INK)
            axis.setTextPen(_INK)
        return panel
