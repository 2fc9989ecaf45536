"""What both a button and a key can do, with the questions that go with it."""

from dataclasses import replace

import numpy as np
from qtpy.QtWidgets import QWidget

from napari_segssm.canvas.case_view import CaseView
from napari_segssm.panels import dialogs
from napari_segssm.state import review
from napari_segssm.state.image_session import ImageSession
from napari_segssm.state.session import Session
from napari_segssm.state.study_session import StudySession

_BRUSH_STEP = 1.25
BRUSH_RANGE = (0.001, 0.25)


class Commands:
    def __init__(self, parent: QWidget, session: Session, view: CaseView) -> None:
        self._parent = parent
        self.session = session
        self.view = view

    def segment(self) -> None:
        self._segment(None)

    def segment_slice(self) -> None:
        if (index := self.slice()) is not None:
            self._segment(index)

    def undo(self) -> None:
        if self.session.document and not self.session.assister.withdraw():
            self.session.document.undo()

    def redo(self) -> None:
        if self.session.document:
            self.session.document.redo()

    def clear(self) -> None:
        """Erase a photo's mask, or the slice on show."""
        document, index = self.session.document, self.slice()
        if document and (index is not None or not document.image.is_volume):
            document.settle()
            self.session.assister.cancel()
            marks = tuple(each for each in document.origin.marks if each.plane != (index or 0))
            blank = np.zeros(document.mask.shape[-2:], np.uint8)
            document.edit_planes({index or 0: blank}, replace(document.origin, marks=marks))

    def resize_brush(self, steps: int) -> None:
        low, high = BRUSH_RANGE
        self.view.set(brush=min(max(self.view.brush * _BRUSH_STEP**steps, low), high))

    def pick_class(self, place: int) -> None:
        if place < len(self.session.classes):
            self.view.set(label=list(self.session.classes)[place])

    def step_slice(self, slices: int) -> None:
        if self.view.scan and self.view.document:
            self.view.scan.step(slices)

    def approve(self) -> None:
        if isinstance(self.session, StudySession):
            review.approve(self.session)

    def approve_slice(self) -> None:
        session, index = self.session, self.slice()
        if (
            isinstance(session, StudySession)
            and index is not None
            and review.approve(session, index)
        ):
            self.step_slice(-1)

    def approve_empty(self) -> None:
        session = self.session
        if isinstance(session, StudySession) and (document := session.document):
            document.settle()
            # In a scan it is easy to mean just the slice on show.
            is_scan = document.image.is_volume
            drawn = document.mask.any() and (is_scan or not document.untouched)
            question = f"Erase the outline{' in every slice' * is_scan}, and approve?"
            if not drawn or self._may_discard(question, "Erase"):
                review.approve(session, empty=True)

    def flag(self) -> None:
        if isinstance(self.session, StudySession):
            review.set_aside(self.session, "flagged")

    def skip(self) -> None:
        if isinstance(self.session, StudySession):
            review.set_aside(self.session, "skipped")

    def step_case(self, step: int) -> None:
        if isinstance(self.session, StudySession):
            self.session.step(step)

    def save(self) -> None:
        """Ctrl+S, which in a study only confirms what happens anyway."""
        session = self.session
        if isinstance(session, ImageSession) and session.mask_file:
            session.save_mask(session.mask_file)
        elif isinstance(session, ImageSession):
            self.save_as()
        else:
            session.flush()
            session.autosave.then(lambda: session.services.tell("Saved. This happens by itself."))

    def save_as(self) -> None:
        session = self.session
        assert isinstance(session, ImageSession) and session.document
        is_scan = session.document.image.is_volume
        kinds = "Scan mask (*.nii.gz *.nii *.nrrd)" if is_scan else "PNG mask (*.png)"
        path = dialogs.choose_save_file(
            self._parent, "Save the mask", session.suggested_file, kinds
        )
        if path and not path.suffix:
            path = path.with_suffix(".nii.gz" if is_scan else ".png")
            # The dialog only asked about the name as it was typed.
            if path.exists() and not dialogs.confirm(
                self._parent, "Replace it?", str(path), "Replace"
            ):
                return
        if path:
            session.save_mask(path)

    def _segment(self, index: int | None) -> None:
        question = "Replace your outline with the model's draft?"
        if not self.session.would_replace_work(index) or self._may_discard(question, "Replace"):
            self.session.services.tell("")
            self.session.segment(index)

    def _may_discard(self, question: str, verb: str) -> bool:
        return dialogs.confirm(self._parent, question, "Undo brings the outline back.", verb)

    def slice(self) -> int | None:
        if self.view.scan and self.view.axial_slice is None:
            self.session.services.tell("Single slices are axial. Switch to the axial plane first.")
        return self.view.axial_slice
