"""Every saved version of the open case's mask, and the way back to one."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QListWidget

from napari_segssm.panels.widgets import Panel, button, column, label, row
from napari_segssm.state import review
from napari_segssm.state.study_session import StudySession
from segssm.study import Revision

_VERBS = {"draft": "Drafted", "edited": "Edited", "imported": "Brought in", "restored": "Restored"}


class HistoryPanel(Panel):
    def __init__(self, session: StudySession) -> None:
        super().__init__()
        self._session = session
        self._wanted: tuple[int, int | None] | None = None
        self._revisions: list[Revision] = []
        self.list = QListWidget(objectName="list")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMinimumHeight(80)
        self.list.currentRowChanged.connect(self.refresh)
        self.list.itemDoubleClicked.connect(self._restore)
        self.restore = button("Restore", self._restore, "Nothing is lost: it becomes a new version")
        self.setLayout(column(row(label("History", "heading"), None, self.restore), self.list))

    def refresh(self) -> None:
        session, record = self._session, self._session.record
        self.restore.setEnabled(self.list.currentRow() >= 0 and session.document is not None)
        wanted = (record.id, record.revision) if record else None
        if record and wanted != self._wanted:
            self._wanted = wanted
            if self._revisions and self._revisions[0].case != record.id:
                self._show(wanted, [])
            read = partial(session.study.masks.history, record.id)
            session.chores.submit(read, partial(self._show, wanted), session.services.report)

    def _show(self, read_for: object, revisions: list[Revision]) -> None:
        if read_for == self._wanted:
            self._revisions = revisions[::-1]
            self.list.clear()
            self.list.addItems([describe(each) for each in self._revisions])

    def _restore(self) -> None:
        if (place := self.list.currentRow()) >= 0:
            review.restore(self._session, self._revisions[place])


def describe(revision: Revision) -> str:
    who = revision.model if revision.kind == "draft" else revision.author
    source = revision.author if revision.kind == "draft" else revision.model
    behind = "" if not source else f" · {'for' if revision.kind == 'draft' else 'from'} {source}"
    empty = "" if revision.labels else " (empty)"
    when = f"{revision.time.astimezone():%d %b %Y, %H:%M:%S}"
    return f"{revision.number}. {_VERBS[revision.kind]} by {who}{empty}\n{when}{behind}"
