"""The one place where the dock speaks: a message, and the progress of whatever takes long."""

from collections.abc import Callable
from typing import NamedTuple

from qtpy.QtWidgets import QProgressBar, QWidget

from napari_segssm.panels.widgets import Panel, button, column, label, row
from napari_segssm.state.study_session import StudySession
from napari_segssm.state.workspace import Workspace

_UNSAVED = "Your changes are kept, but you cannot go on until they can be saved."
_BREAKABLE = str.maketrans({"/": "/\u200b", "\\": "\\\u200b", "_": "_\u200b"})


class _Activity(NamedTuple):
    text: str
    fraction: float
    cancel: Callable[[], None]


class MessageBar(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.message = label(wrap=True)
        self.message.setToolTip("Click to dismiss")
        self.doing = label(wrap=True)
        # Never Qt's busy animation: without a GPU, each frame of it redraws the whole canvas.
        self._bar = QProgressBar(textVisible=False)
        self.cancel = button("Cancel", self._cancel)
        self._progress = QWidget()
        self._progress.setLayout(row(column(self.doing, self._bar, spacing=2), self.cancel))
        self._progress.layout().setStretch(0, 1)
        self.setLayout(column(self._progress, self.message))

    def refresh(self) -> None:
        services, session = self._workspace.services, self._workspace.session
        text, is_error = services.message, services.is_error
        if session and session.autosave.problem:
            text = f"{_UNSAVED}\n{session.autosave.problem}"
            is_error = True
        self.message.setText(text.translate(_BREAKABLE))
        self.message.setVisible(bool(text))
        if self.message.objectName() != (role := "error" if is_error else "note"):
            self.message.setObjectName(role)
            self.style().polish(self.message)

        activity = self._activity()
        self._progress.setVisible(activity is not None)
        if activity:
            self.doing.setText(activity.text)
            self._bar.setValue(round(100 * activity.fraction))

    def mousePressEvent(self, event: object) -> None:
        self._workspace.services.tell("")

    def _cancel(self) -> None:
        if activity := self._activity():
            activity.cancel()

    def _activity(self) -> _Activity | None:
        session = self._workspace.session
        if task := self._workspace.services.task:
            count = f" {task.done} of {task.total}" if task.total > 1 else ""
            fraction = task.fraction or task.done / max(task.total, 1)
            return _Activity(task.title + count, fraction, lambda: setattr(task, "cancelled", True))
        if session and session.is_drafting:
            job = session.drafter.running
            fraction = job.fraction if job and job.urgent else 0
            return _Activity("The model is drafting…", fraction, session.stop_drafting)
        if session and (delay := session.assister.delay) is not None:
            return _Activity("Assist is studying the image…", delay, session.assister.cancel)
        if isinstance(session, StudySession) and (batch := session.batch):
            text = f"Segmenting all: {batch.done} of {batch.total}"
            return _Activity(text, batch.done / max(batch.total, 1), session.stop_segmenting_all)
        return None
