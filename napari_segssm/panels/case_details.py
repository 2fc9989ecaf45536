"""The open case's patient or video, a note, and the way to remove it."""

from functools import partial

from napari_segssm.panels import dialogs
from napari_segssm.panels.text_field import TextField
from napari_segssm.panels.widgets import Panel, button, column, label
from napari_segssm.state.study_session import StudySession


class CaseDetails(Panel):
    def __init__(self, session: StudySession) -> None:
        super().__init__()
        self._session = session
        # The case that the fields were filled for, which may not be the one open by now.
        self._case: int | None = None
        self.group = TextField("None, so this case stands alone")
        self.group.setToolTip("Cases from one patient or video are never split up in training")
        self.note = TextField("Such as why you flagged it")
        for field in (self.group, self.note):
            field.editingFinished.connect(self.commit)
        headings = label("Patient or video", "heading"), label("Note", "heading")
        remove = button("Remove from the study…", self._remove, "For an image added by mistake")
        self.setLayout(column(headings[0], self.group, headings[1], self.note, remove))

    def refresh(self) -> None:
        record = self._session.record
        self.setEnabled(record is not None)
        if record is None:
            return
        if record.id != self._case:
            self.commit()
        elif self._session.autosave.holds(record.id):
            return
        self._case = record.id
        for field, text in ((self.group, record.group or ""), (self.note, record.note)):
            if not field.isModified() and field.text() != text:
                field.setText(text)

    def commit(self) -> None:
        session, case = self._session, self._case
        if case is None:
            return
        if self.group.isModified():
            session.write(case, partial(session.study.set_groups, {case: self.group.text()}))
        if self.note.isModified():
            session.write(case, partial(session.study.set_note, case, self.note.text()))
        for field in (self.group, self.note):
            field.setModified(False)

    def _remove(self) -> None:
        session, record = self._session, self._session.record
        detail = "The image stays where it is. Its draft, patient and note are forgotten."
        if record and dialogs.confirm(self, f"Remove {record.name}?", detail, "Remove"):
            self.commit()
            session.rework(
                "Removing…",
                lambda _: session.study.remove([record.id]),
                lambda _: session.services.tell(f"Removed {record.name}."),
            )
