"""The way out when a case's image has moved or changed. Hidden otherwise."""

from qtpy.QtWidgets import QWidget

from napari_segssm.panels import dialogs
from napari_segssm.panels.widgets import Panel, button, column
from napari_segssm.state.study_session import StudySession
from segssm.study import ImageChanged, ImageMissing


class ImageTrouble(Panel):
    def __init__(self, session: StudySession) -> None:
        super().__init__()
        self._session = session
        self._find = button("Find the images…", lambda: relink(self, session), role="primary")
        self._use = button("Use the changed image", self._accept)
        self.setLayout(column(self._find, self._use))

    def refresh(self) -> None:
        problem = self._session.problem
        self._find.setVisible(isinstance(problem, ImageMissing | ImageChanged))
        self._use.setVisible(isinstance(problem, ImageChanged))

    def _accept(self) -> None:
        session, case = self._session, self._session.case
        detail = "The mask will need approving again. If it no longer fits, you start afresh."
        if case and dialogs.confirm(self, "Work on the image as it is now?", detail, "Use it"):
            images = session.study.images
            session.rework(
                "Reading the image…", lambda _: images.accept_change(case), lambda _: None
            )


def relink(parent: QWidget, session: StudySession) -> None:
    def done(found: list[int]) -> None:
        session.services.tell(f"Images found again: {len(found):,}.", error=not found)

    if folder := dialogs.choose_folder(parent, "Where are the images now?"):
        images = session.study.images
        session.rework(
            "Looking for the images…",
            lambda task: images.relink(folder, progress=task.progress),
            done,
        )
