"""Corrections of the whole outline at once: the threshold, and three ways to tidy."""

from functools import partial

from napari_segssm.panels.commands import Commands
from napari_segssm.panels.widgets import Panel, button, column, label, row, set_quietly, slider
from napari_segssm.state.tidier import Operation
from segssm.inference.cleanup import fill_holes, keep_largest, smooth

_TIDYING = {
    "Fill holes": (fill_holes, "Fill every gap that the outline encloses"),
    "Keep largest": (keep_largest, "Remove all pieces but the largest"),
    "Smooth": (smooth, "Round off a ragged outline"),
}


class TidyTools(Panel):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._session, self._view = commands.session, commands.view
        tip = "The model's threshold. What you corrected by hand stays as it is."
        # The slider runs against the threshold, so that right means larger.
        self.threshold = slider(2, 98, self._on_threshold, tip)
        self.threshold.sliderPressed.connect(self._session.threshold.release)
        self._ends = label("Tighter"), label("Wider")
        self.buttons = {
            name: button(name, partial(self._tidy, operation), tip)
            for name, (operation, tip) in _TIDYING.items()
        }
        threshold = row(self._ends[0], self.threshold, self._ends[1])
        self.setLayout(column(threshold, row(*self.buttons.values())))

    def refresh(self) -> None:
        session, document = self._session, self._session.document
        for widget in (self.threshold, *self._ends):
            widget.setEnabled(session.can_move_threshold)
        if not session.threshold.busy:
            set_quietly(
                self.threshold, round(100 - 100 * document.origin.threshold) if document else 50
            )
        for each in self.buttons.values():
            each.setEnabled(document is not None)

    def _on_threshold(self, value: int) -> None:
        if self._session.can_move_threshold and self._session.document:
            self._session.threshold.move(self._session.document, 1 - value / 100)

    def _tidy(self, operation: Operation) -> None:
        if document := self._session.document:
            self._session.tidier.tidy(document, operation, self._view.label)
