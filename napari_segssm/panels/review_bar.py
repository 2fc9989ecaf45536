"""The obvious next step, always in the same place: approve in a study, save for a single image."""

from qtpy.QtWidgets import QWidget

from napari_segssm.panels.commands import Commands
from napari_segssm.panels.widgets import Panel, button, column, label, row
from napari_segssm.state.image_session import ImageSession
from napari_segssm.state.study_session import StudySession


class ReviewBar(Panel):
    def __init__(self, session: StudySession, commands: Commands) -> None:
        super().__init__()
        self._session, self._view = session, commands.view
        self.approve = button("", commands.approve, "The outline is right", "primary")
        self.nothing = button(
            "Nothing here", commands.approve_empty, "Approve that there is nothing to outline (0)"
        )
        self.flag = button("Flag", commands.flag, "Set aside for a second look (Q)")
        self.skip = button("Skip", commands.skip, "Leave this case out of the results (S)")
        self.slices = label()
        self.approve_slice = button(
            "Approve slice", commands.approve_slice, "Approve this slice and go on (Shift+A)"
        )
        self._scan = QWidget()
        self._scan.setLayout(row(self.slices, None, self.approve_slice))
        self.setLayout(column(self._scan, self.approve, row(self.nothing, self.flag, self.skip)))

    def refresh(self) -> None:
        session, document = self._session, self._session.document
        status = session.record.status if session.record else None
        is_scan = self._view.scan is not None
        self.approve.setText(f"Approve {'whole scan ' if is_scan else ''}and next (A)")
        self.nothing.setText("Nothing in scan" if is_scan else "Nothing here")
        self.flag.setText("Unflag" if status == "flagged" else "Flag")
        self.skip.setText("Unskip" if status == "skipped" else "Skip")
        for each in (self.approve, self.nothing):
            each.setEnabled(document is not None)
        self._scan.setVisible(is_scan)
        index = self._view.axial_slice
        self.approve_slice.setEnabled(index is not None)
        total = len(document.mask) if document else 0
        here = "" if index is None else f"Slice {index}{' ✓' * (index in session.approved)} · "
        self.slices.setText(f"{here}{len(session.approved)} of {total} approved" if total else "")


class SaveBar(Panel):
    def __init__(self, session: ImageSession, commands: Commands) -> None:
        super().__init__()
        self._session = session
        self.save = button("Save the mask…", commands.save_as, "Ctrl+S", "primary")
        self.state = label("", "quiet")
        self.setLayout(column(self.state, self.save))

    def refresh(self) -> None:
        self.state.setText("" if self._session.is_filed else "Changes are not saved to a file yet.")
