"""Which case this is, how it stands, and how far the study has come."""

from collections.abc import Callable

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QProgressBar
from superqt import QElidingLabel

from napari_segssm.panels.commands import Commands
from napari_segssm.panels.style import STATUS_COLOURS
from napari_segssm.panels.widgets import Panel, button, column, label, row
from napari_segssm.state.image_session import ImageSession
from napari_segssm.state.study_session import StudySession


def _title() -> QElidingLabel:
    title = QElidingLabel(objectName="title")
    title.setTextFormat(Qt.TextFormat.PlainText)
    title.setElideMode(Qt.TextElideMode.ElideMiddle)
    return title


class CaseHeader(Panel):
    def __init__(self, session: StudySession, commands: Commands) -> None:
        super().__init__()
        self._session = session
        self.title = _title()
        self.status = label()
        self.previous = button(
            "‹", lambda: commands.step_case(-1), "Previous case (Shift+N)", repeats=True
        )
        self.next = button("›", lambda: commands.step_case(1), "Next case (N)", repeats=True)
        for arrow in (self.previous, self.next):
            arrow.setFixedWidth(30)
        self.progress = label("", "quiet")
        self.saved = label("", "quiet")
        self._bar = QProgressBar(textVisible=False)
        top = row(self.title, self.status, self.previous, self.next)
        top.setStretch(0, 1)
        self.setLayout(column(top, self._bar, row(self.progress, None, self.saved), spacing=2))

    def refresh(self) -> None:
        session, record = self._session, self._session.record
        total, approved = len(session.worklist.cases), session.worklist.counts["approved"]
        self._bar.setRange(0, max(total, 1))
        self._bar.setValue(approved)
        self.saved.setText(
            "Saved" if session.is_saved else "Not saved" if session.autosave.problem else "Saving…"
        )
        self.title.setText(record.name if record else "No cases yet")
        if record is None:
            return
        place = session.worklist.place(record.id) + 1
        self.progress.setText(f"Case {place:,} of {total:,} · {approved:,} approved")
        if self.status.text() != record.status:
            self.status.setText(record.status)
            colours = f"background: {STATUS_COLOURS[record.status]}; color: white;"
            self.status.setStyleSheet(f"{colours} border-radius: 3px; padding: 2px 5px;")


class ImageHeader(Panel):
    def __init__(self, session: ImageSession, leave: Callable[[], None]) -> None:
        super().__init__()
        title = _title()
        title.setText(session.name)
        self.setLayout(row(title, button("Close", leave, "Go back to the start")))
        self.layout().setStretch(0, 1)
