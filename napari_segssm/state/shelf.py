"""The few cases held in memory, decoded ahead so that the next one opens at once."""

from collections.abc import Callable
from functools import partial

from psygnal import Signal

from napari_segssm.state.document import Document, Origin
from napari_segssm.state.lane import Lane, Post
from napari_segssm.state.user_files import SpareMask
from segssm.study import Study


def spare_mask(study: Study, case: int) -> SpareMask:
    """Where an edit waits while the study cannot be written to."""
    return SpareMask(str(study.folder), case, study.case(case).name, study.images.shape(case))


class Shelf:
    # A case's number, and its document or the reason why there is none.
    loaded = Signal(int, object)

    def __init__(self, study: Study, post: Post, is_saving: Callable[[int], bool]) -> None:
        self.documents: dict[int, Document] = {}
        self.errors: dict[int, Exception] = {}
        self.wanted: list[int] = []
        self._study = study
        self._is_saving = is_saving
        self._lane = Lane("reader", post)
        self._reading: int | None = None
        self._era = 0

    def case_of(self, document: Document) -> int:
        return next(case for case, each in self.documents.items() if each is document)

    def want(self, cases: list[int]) -> None:
        """Hold these, loading them in order, and let go of any other that is fully saved."""
        self.wanted = cases
        for held in (self.documents, self.errors):
            for case in [each for each in held if each not in cases and not self._is_saving(each)]:
                del held[case]
        self.resume()

    def clear(self) -> None:
        """The study changed underneath, so everything is read afresh."""
        self.documents, self.errors, self.wanted = {}, {}, []
        self._era += 1

    def resume(self) -> None:
        for case in self.wanted if self._reading is None else ():
            # What is on disk is out of date until the writes for that case are done.
            if not (case in self.documents or case in self.errors or self._is_saving(case)):
                self._reading = case
                arrived = partial(self._on_read, case, self._era)
                self._lane.submit(partial(_read, self._study, case), arrived, arrived)
                return

    def close(self) -> None:
        self._lane.close()

    def _on_read(self, case: int, era: int, outcome: Document | Exception) -> None:
        self._reading = None
        if era == self._era and case in self.wanted:
            if isinstance(outcome, Document):
                self.documents[case] = outcome
            else:
                self.errors[case] = outcome
            self.loaded.emit(case, outcome)
        self.resume()


def _read(study: Study, case: int) -> Document:
    image = study.images.read(case)
    record = study.case(case)
    mask = study.masks.load(case, record.revision) if record.revision else None
    document = Document(
        image, mask, Origin(record.model, frozenset(study.masks.protected_slices(case)))
    )
    document.reviewed = set(study.masks.approvals(case))
    rescued = spare_mask(study, case).load()
    if rescued is not None:
        document.edit(rescued)
    return document
