"""A job as it runs, or as it stopped: its progress, its curves, and what can be done about it."""

from typing import TYPE_CHECKING

from qtpy.QtWidgets import QProgressBar, QWidget

from napari_segssm.improve.improver import Improver
from napari_segssm.panels import dialogs
from napari_segssm.panels.widgets import button, column, label, row

if TYPE_CHECKING:
    from napari_segssm.improve.curves import Curves


class JobView(QWidget):
    def __init__(self, improver: Improver) -> None:
        super().__init__()
        self._improver = improver
        self.curves: Curves | None = None
        self.status = label("", "heading", wrap=True)
        self._bar = QProgressBar(textVisible=False)
        self._advice = label("You can carry on annotating, or close napari.", "quiet", wrap=True)
        self.cancel = button("Stop", improver.cancel, "It can be resumed")
        self.resume = button("Resume", improver.resume)
        self.compare = button("Compare", improver.compare, "Judge the model as it is now")
        self.discard = button("Discard", lambda: confirm_discard(self, improver))
        buttons = row(self.cancel, self.resume, self.compare, self.discard)
        self.setLayout(column(self.status, self._bar, self._advice, buttons, spacing=6))

    def follow(self) -> None:
        standing, findings = self._improver.standing, self._improver.findings
        assert standing
        running, compared = standing.is_running, bool(findings and findings.comparison)
        self.status.setText(standing.describe())
        self._bar.setValue(round(100 * standing.progress))
        self._bar.setVisible(running or not standing.is_trained)
        self._advice.setVisible(running)
        self.cancel.setVisible(running)
        self.cancel.setEnabled(not standing.was_cancelled)
        self.resume.setVisible(not (running or standing.is_trained))
        self.compare.setVisible(not (running or compared) and standing.has_candidate)
        self.discard.setVisible(not (running or compared))
        if standing.records and self.curves is None:
            # pyqtgraph is slow to load, and most sittings never train.
            from napari_segssm.improve.curves import Curves

            self.curves = Curves()
            self.layout().addWidget(self.curves)
        if self.curves is not None:
            self.curves.setVisible(bool(standing.records))
            self.curves.plot(standing.records)


def confirm_discard(parent: QWidget, improver: Improver) -> None:
    standing = improver.standing
    detail = "The current model and all masks stay as they are."
    if not (standing and standing.has_candidate) or dialogs.confirm(
        parent, "Discard the new model?", detail, "Discard"
    ):
        improver.discard()
