"""The switch that orders the worklist by the model's uncertainty."""

from functools import partial

from napari_segssm.panels.widgets import Panel, checkbox, column
from napari_segssm.state.study_session import StudySession
from segssm.improve.ordering import lacks_draft, most_useful_first
from segssm.study import StudyCase

_SETTING = "most_useful_first"
_TIP = "Draft every case, and put first those that the model is least sure of"


class UsefulFirst(Panel):
    def __init__(self, session: StudySession) -> None:
        super().__init__()
        self._session = session
        self._was_drafting = False
        self.box = checkbox("Most useful next", self._on_click, _TIP)
        self.setLayout(column(self.box))
        session.changed.connect(self._on_change)
        read = partial(session.study.setting, _SETTING, False)
        session.chores.submit(
            read, lambda on: self._switch(on) if on else None, session.services.report
        )

    def refresh(self) -> None:
        self.box.setEnabled(self._session.model is not None)

    def _on_click(self, on: bool) -> None:
        session = self._session
        self._switch(on)
        session.amend(partial(session.study.set_setting, _SETTING, on))

    def _switch(self, on: bool) -> None:
        self.box.setChecked(on)
        self._arrange()
        session = self._session
        model, cases = session.model, session.worklist.cases.values()
        if on and model and any(lacks_draft(case, model.name) for case in cases):
            session.segment_all()

    def _on_change(self) -> None:
        """The list holds still while drafts arrive, and is put in order once they are saved."""
        drafting = self._session.batch is not None
        ended, self._was_drafting = self._was_drafting and not drafting, drafting
        if ended and self.box.isChecked():
            self._session.autosave.then(self._arrange)

    def _arrange(self) -> None:
        session = self._session
        session.worklist.arrange(self._order if self.box.isChecked() else None)
        session.look_ahead()
        session.changed.emit()

    def _order(self, cases: list[StudyCase]) -> list[StudyCase]:
        """The open case leads, so that approving it goes on to the most useful one."""
        session = self._session
        ordered = most_useful_first(cases, session.model.name if session.model else None)
        return sorted(ordered, key=lambda case: case.id != session.case)
