"""The dock. It shows the page that fits what is open, and saves whichever way it is closed."""

import atexit
from collections.abc import Callable
from pathlib import Path
from typing import Any

from napari import Viewer
from qtpy.QtCore import QEvent, QObject, Qt, QTimer, Signal
from qtpy.QtWidgets import QApplication, QSizePolicy, QWidget

from napari_segssm.canvas.host import main_window
from napari_segssm.canvas.mask_layer import warm_up
from napari_segssm.panels import dialogs
from napari_segssm.panels.case_page import CasePage
from napari_segssm.panels.message_bar import MessageBar
from napari_segssm.panels.new_study_page import NewStudyPage
from napari_segssm.panels.start_page import StartPage
from napari_segssm.panels.study_panel import add_images
from napari_segssm.panels.style import style_sheet
from napari_segssm.panels.widgets import Panel, column
from napari_segssm.state.study_session import StudySession
from napari_segssm.state.workspace import Workspace, study_at

# With the time that a save takes, this bounds what a crash can lose.
AUTOSAVE_MS = 700
DROP_EVENTS = (QEvent.Type.DragEnter, QEvent.Type.DragMove, QEvent.Type.Drop)
_PROGRESS_MS = 200
_WIDTH = 324


class _Courier(QObject):
    """Carries background threads' results to the window's thread."""

    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.posted.connect(self._run, Qt.ConnectionType.QueuedConnection)

    def post(self, function: Callable[[], Any]) -> None:
        self.posted.emit(function)

    def _run(self, function: Callable[[], Any]) -> None:
        function()


class Workbench(QWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        # napari hands plugins a proxy, through which no layer is ever identical to itself.
        self.viewer: Viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.workspace = Workspace(_Courier().post)
        self.messages = MessageBar(self.workspace)
        self.page: Panel | None = None
        self.setLayout(column())
        self.layout().setContentsMargins(6, 2, 6, 6)
        self.layout().addStrut(_WIDTH)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.setAcceptDrops(True)

        self._soon = self._timer(0, self.refresh, repeat=False)
        self._timers = [self._timer(AUTOSAVE_MS, self._tick), self._timer(_PROGRESS_MS, self._poll)]
        self._subscriptions: list[tuple[Any, Any]] = [
            (self.workspace.changed, self._turn_page),
            (self.workspace.services.changed, self._refresh_soon),
            (self.viewer.events.theme, self._restyle),
            (self.viewer.layers.events.inserted, self._refresh_soon),
            (self.viewer.layers.events.removed, self._refresh_soon),
            (self.viewer.layers.events.removing, self._on_removing),
        ]
        for signal, slot in self._subscriptions:
            signal.connect(slot)
        main_window(self.viewer).installEventFilter(self)
        # A docked widget gets no close event. These must work after Qt has destroyed it.
        finish = self._finish = _Finish(self.workspace, self._subscriptions)
        self.destroyed.connect(lambda: finish())
        QApplication.instance().aboutToQuit.connect(lambda: finish())
        atexit.register(finish)
        self._restyle()
        self._turn_page()
        # While the user reads the start page, rather than once they have chosen a study.
        self._timer(_PROGRESS_MS, warm_up, repeat=False).start()

    def open_paths(self, paths: list[Path]) -> None:
        """Open what the user dropped or named. Images dropped on a study are added to it."""
        session = self.workspace.session
        if isinstance(session, StudySession) and not study_at(paths[0]):
            names = "\n".join(path.name for path in paths[:5])
            if dialogs.confirm(self, f"Add to {session.study.name}?", names, "Add"):
                add_images(session, paths)
        elif self.may_leave():
            self.workspace.open_paths(paths)

    def leave(self) -> None:
        if self.may_leave():
            self.workspace.leave()

    def may_leave(self) -> bool:
        self._save_now()
        session = self.workspace.session
        if not (session and session.autosave.problem):
            return True
        detail = (
            f"{session.autosave.problem}\n\nIf there is room in your home folder, a copy is kept "
            "there and comes back when you next open the case."
        )
        return dialogs.confirm(self, "Your latest changes are not saved.", detail, "Close anyway")

    def refresh(self) -> None:
        if self.page:
            self.page.refresh()
            self.messages.refresh()

    def shut_down(self) -> None:
        """Save, release the study, end the worker and leave the viewer as it was."""
        for timer in self._timers:
            timer.stop()
        self._save_now()
        self._finish()
        self._remove_page()

    def event(self, event: Any) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Hide:
            self._save_now()
        elif kind == QEvent.Type.ParentChange and self.parent() is None:
            # The dock's X button.
            self.shut_down()
        return self.take_drop(event) or super().event(event)

    def eventFilter(self, watched: QObject, event: Any) -> bool:
        if event.type() == QEvent.Type.Close and self.page and not self.may_leave():
            event.ignore()
            return True
        return False

    def take_drop(self, event: Any) -> bool:
        """Handle `event` if it is files being dragged or dropped."""
        if event.type() not in DROP_EVENTS:
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            # Copy, since a file manager deletes what it believes was moved.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            if event.type() == QEvent.Type.Drop:
                QTimer.singleShot(0, lambda: self.open_paths(paths))
        return bool(paths)

    def _timer(self, interval: int, action: Callable[[], None], *, repeat: bool = True) -> QTimer:
        timer = QTimer(self, interval=interval, singleShot=not repeat)
        timer.timeout.connect(action)
        if repeat:
            timer.start()
        return timer

    def _turn_page(self) -> None:
        self._remove_page()
        workspace, layout = self.workspace, self.layout()
        if workspace.session:
            self.page = page = CasePage(self.viewer, workspace.session, self.messages, self.leave)
            workspace.session.changed.connect(self._refresh_soon)
            page.view.changed.connect(self._refresh_soon)
            layout.addWidget(page)
            self.window().setFocus()
        else:
            found = workspace.found
            self.page = (
                NewStudyPage(workspace, found) if found else StartPage(self.viewer, workspace)
            )
            layout.addWidget(self.page, 1)
            layout.addWidget(self.messages)
        self.messages.show()
        self.refresh()

    def _remove_page(self) -> None:
        page, self.page = self.page, None
        self.messages.setParent(self)
        if isinstance(page, CasePage):
            page.dismantle()
        if page:
            page.hide()
            page.deleteLater()

    def _save_now(self) -> None:
        if isinstance(self.page, CasePage) and self.page.session is self.workspace.session:
            self.page.commit()
            self.page.session.flush()

    def _on_removing(self, event: Any) -> None:
        """napari clears the layers when it quits, and a script may do so at any time."""
        page = self.page
        if isinstance(page, CasePage) and self.viewer.layers[event.index] in page.view.layers:
            self._save_now()
            page.view.make_current()

    def _tick(self) -> None:
        if self.workspace.session:
            self.workspace.session.tick()

    def _poll(self) -> None:
        """Progress is written by other threads, which cannot signal the window."""
        if isinstance(self.page, CasePage) and self.page.view.lost_a_layer:
            self.workspace.leave()
        elif self.page:
            self.messages.refresh()

    def _refresh_soon(self) -> None:
        self._soon.start()

    def _restyle(self) -> None:
        self.setStyleSheet(style_sheet(self.viewer.theme))
        self._refresh_soon()


class _Finish:
    """The last save. It touches no widget, and may be called more than once."""

    def __init__(self, workspace: Workspace, subscriptions: list[tuple[Any, Any]]) -> None:
        self._workspace: Workspace | None = workspace
        self._subscriptions = subscriptions

    def __call__(self) -> None:
        workspace, self._workspace = self._workspace, None
        if workspace is None:
            return
        atexit.unregister(self)
        while self._subscriptions:
            signal, slot = self._subscriptions.pop()
            signal.disconnect(slot)
        workspace.close()
