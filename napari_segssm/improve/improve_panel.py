"""The Improve tab. It shows the one part that fits the round's state, above the study's models."""

from qtpy.QtCore import QTimer

from napari_segssm.improve.elsewhere import Elsewhere
from napari_segssm.improve.improver import Improver
from napari_segssm.improve.job_view import JobView
from napari_segssm.improve.model_history import ModelHistory
from napari_segssm.improve.start_form import StartForm
from napari_segssm.improve.verdict_view import VerdictView
from napari_segssm.panels.widgets import Panel, column, label
from napari_segssm.state.study_session import StudySession

POLL_MS = 1000


class ImprovePanel(Panel):
    def __init__(self, session: StudySession) -> None:
        super().__init__()
        self.improver = improver = Improver(session)
        self.problem = label("", "error", wrap=True)
        self.start = StartForm(improver)
        self.verdict = VerdictView(improver)
        self.job = JobView(improver)
        self.models = ModelHistory(improver)
        self.elsewhere = Elsewhere(improver, self.start.options)
        self._parts = self.start, self.verdict, self.job, self.models, self.elsewhere
        self.setLayout(column(self.problem, *self._parts, spacing=12))
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        improver.changed.connect(self._on_news)
        self.destroyed.connect(lambda: improver.close())
        self._poll()

    def refresh(self) -> None:
        standing, findings = self.improver.standing, self.improver.findings
        compared = bool(standing and findings and findings.comparison)
        self.problem.setText(self.improver.problem)
        self.problem.setVisible(bool(self.improver.problem))
        self.start.setVisible(standing is None)
        self.elsewhere.setVisible(standing is None)
        self.verdict.setVisible(compared)
        self.job.setVisible(standing is not None and not (compared and standing.is_trained))
        self.models.setVisible(bool(findings and findings.efforts))
        for part in self._parts:
            if not part.isHidden():
                part.follow()

    def dismantle(self) -> None:
        self._timer.stop()
        self.improver.close()

    def showEvent(self, event: object) -> None:
        self._poll()

    def _poll(self) -> None:
        self.improver.poll(on_show=self.isVisible())

    def _on_news(self) -> None:
        if self.isVisible():
            self.refresh()
