"""The comparison in plain words, its cases, and the choice between adopting and discarding."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QListWidget, QWidget

from napari_segssm.improve.improver import Improver
from napari_segssm.improve.job_view import confirm_discard
from napari_segssm.improve.outline_window import OutlineWindow
from napari_segssm.panels import dialogs
from napari_segssm.panels.widgets import button, column, label, row
from segssm.improve.comparison import NOTICEABLE, CaseResult, Comparison

_ROWS_SHOWN = 6


class VerdictView(QWidget):
    def __init__(self, improver: Improver) -> None:
        super().__init__()
        self._improver = improver
        self._comparison: Comparison | None = None
        self.headline = label("", "title", wrap=True)
        self.figures = label(wrap=True)
        self.adopt = button("Adopt the new model", self._adopt, "Only untouched drafts change")
        self.discard = button("Discard it", lambda: confirm_discard(self, improver))
        self.cases = QListWidget(objectName="list")
        self.cases.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.cases.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.cases.itemClicked.connect(lambda item: self._show_outlines(self.cases.row(item)))
        self._hint = label("Click a case to see the outlines.", "quiet")
        self.notes = label("", "quiet", wrap=True)
        self.outlines = OutlineWindow(self, improver.session)
        choice = row(self.adopt, self.discard)
        self.setLayout(
            column(
                self.headline, self.figures, choice, self._hint, self.cases, self.notes, spacing=6
            )
        )

    def follow(self) -> None:
        findings = self._improver.findings
        assert findings and findings.comparison
        if (comparison := findings.comparison) == self._comparison:
            return
        self._comparison = comparison
        self.outlines.hide()
        self.headline.setText(comparison.headline)
        self.figures.setText(comparison.figures)
        self.notes.setText("\n\n".join(comparison.notes))
        self.adopt.setText("Adopt the new model" if comparison.recommended else "Adopt anyway…")
        self.adopt.setObjectName("primary" if comparison.recommended else "")
        self.style().polish(self.adopt)
        self.cases.clear()
        self.cases.addItems([_describe(each) for each in comparison.by_change])
        rows = min(self.cases.count(), _ROWS_SHOWN)
        self.cases.setFixedHeight(rows * self.cases.sizeHintForRow(0) + 8 if rows else 0)
        self._hint.setVisible(bool(rows))

    def _adopt(self) -> None:
        assert self._comparison
        against = not self._comparison.recommended
        detail = f"{self._comparison.headline} {self._comparison.figures}"
        if not against or dialogs.confirm(self, "Adopt it all the same?", detail, "Adopt"):
            self.outlines.hide()
            self._improver.adopt(against_advice=against)

    def _show_outlines(self, place: int) -> None:
        if self._comparison and (standing := self._improver.standing):
            result = self._comparison.by_change[place]
            self.outlines.present(result, standing.round.picture(result.case))


def _describe(result: CaseResult) -> str:
    if result.current is None:
        return f"{result.candidate:.3f}   {result.name}"
    word = "same" if abs(result.change) < NOTICEABLE else "better" if result.change > 0 else "worse"
    return f"{result.current:.3f} → {result.candidate:.3f}  {word}   {result.name}"
