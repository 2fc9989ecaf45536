"""Working through a study: which case is open, and getting every change into the study."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from napari_segssm.state.autosave import Write
from napari_segssm.state.batch import Batch
from napari_segssm.state.contents import Contents
from napari_segssm.state.document import Document
from napari_segssm.state.drafter import Job
from napari_segssm.state.services import Services, Task
from napari_segssm.state.session import Session
from napari_segssm.state.shelf import Shelf, spare_mask
from napari_segssm.state.thumbnails import Thumbnails
from napari_segssm.state.worklist import Worklist
from segssm.improve.job import choose
from segssm.inference.draft import Draft
from segssm.study import Study, StudyCase

# Such a case can take a gigabyte, so only one more is held beside it.
LARGE_PIXELS = 40_000_000
_COMPARING = "This model is first compared with the current one. See the Improve tab."


class StudySession(Session):
    """The window's thread never touches the database, where it could wait behind a save."""

    def __init__(self, services: Services, study: Study, contents: Contents) -> None:
        super().__init__(services)
        self.study = study
        self.kind = contents.kind
        self.worklist = Worklist([])
        self.thumbnails = Thumbnails(study, services.post)
        self.case: int | None = None
        # Why the open case has no document.
        self.problem: Exception | None = None
        # The approved slices of the open case, as last read.
        self.approved: set[int] = set()
        self.batch: Batch | None = None
        self._previous: int | None = None
        self._reworking = False
        self._shelf = Shelf(study, services.post, self.autosave.holds)
        self._shelf.loaded.connect(self._on_loaded)
        self.autosave.changed.connect(self._shelf.resume)
        self.autosave.refused.connect(self._reread)
        self._take(contents)
        if contents.cases:
            known = contents.last_case in self.worklist.cases
            self.open(contents.last_case if known and contents.last_case else contents.cases[0].id)

    @property
    def record(self) -> StudyCase | None:
        return None if self.case is None else self.worklist.cases[self.case]

    def holds(self, case: int) -> bool:
        """Whether the case is in memory or about to be, where it gets a draft of its own."""
        return case in self._shelf.wanted or case in self._shelf.documents

    def open(self, case: int) -> None:
        if self._reworking or (case == self.case and self.document):
            return
        self.flush()
        if self.autosave.problem:
            # Further work would only pile up in memory.
            return
        if not self.services.is_error or self.problem:
            self.services.tell("")
        self._previous, self.case, self.problem, self.approved = self.case, case, None, set()
        self._shelf.errors.pop(case, None)
        self._show(self._shelf.documents.get(case))
        self.look_ahead()
        self.write(case, lambda: setattr(self.study, "last_case", case), blocks_reading=False)

    def step(self, step: int) -> None:
        """Open the next case in the list (1) or the one before (-1)."""
        if self.case is None:
            return
        if (other := self.worklist.neighbour(self.case, step)) is None:
            self.services.tell(f"This is the {'last' if step > 0 else 'first'} case in the list.")
        else:
            self.open(other)

    def look_ahead(self) -> None:
        if self.case is None or self._reworking:
            return
        held = self._shelf.documents.values()
        large = self.kind == "ct" or any(each.mask.size > LARGE_PIXELS for each in held)
        upcoming = islice(self.worklist.upcoming(self.case), 1 if large else 2)
        near = [] if large else [self.worklist.neighbour(self.case, 1), self._previous]
        wanted = dict.fromkeys([self.case, *upcoming, *near])
        self._shelf.want([case for case in wanted if case is not None])
        self.drafter.poke()

    def write(self, case: int, work: Callable[[], Any], *, blocks_reading: bool = True) -> None:
        """Change a case's state after the edits before it are saved, and show the outcome."""
        self._queue(case, work, case if blocks_reading else None)

    def choose_model(self, model: str | Path) -> None:
        def adopt_or_compare() -> None:
            if choose(self.study, model):
                self.services.post(partial(self.services.tell, _COMPARING))

        self.amend(adopt_or_compare)

    def amend(self, work: Callable[[], Any]) -> None:
        """Make a quick change to the study's classes, groups or models, and show the outcome."""

        def amended() -> Contents:
            work()
            return Contents.read(self.study)

        self.services.tell("")
        self.autosave.add(Write(amended, self._take))

    def run[T](self, title: str, work: Callable[[Task], T], done: Callable[[T], Any]) -> None:
        """Do a long job that only reads the study, once all edits are saved."""
        self.flush()
        self.autosave.then(lambda: self.services.run(title, work, done))

    def rework[T](self, title: str, work: Callable[[Task], T], done: Callable[[T], Any]) -> None:
        """Do a long job that may change any case. No case is open meanwhile."""

        def resume(contents: Contents | None) -> None:
            self._reworking = False
            if contents:
                self._leave_removed_case({case.id for case in contents.cases})
                self._take(contents)
            if case := self.case or next(iter(self.worklist.cases), None):
                message = self.services.message, self.services.is_error
                self.open(case)
                self.services.tell(message[0], error=message[1])

        def ended() -> None:
            self.chores.submit(partial(Contents.read, self.study), resume, lambda _: resume(None))

        if not (self._reworking or self.autosave.problem):
            self._reworking, self.problem, self.batch = True, None, None
            self._show(None)
            self._shelf.clear()
            self.autosave.then(lambda: self.services.run(title, work, done, ended))

    def segment_all(self) -> None:
        if self.model and not self.batch:
            self.batch = Batch(self, self.model.name)
            self.drafter.poke()
            self._announce()

    def stop_segmenting_all(self) -> None:
        if self.drafter.running and isinstance(self.drafter.running.key, int):
            self.drafter.cancel()
        self.batch = None
        self._announce()

    def close(self) -> None:
        super().close()
        self._shelf.close()
        self.thumbnails.close()
        self.study.close()

    def _leave_removed_case(self, kept: set[int]) -> None:
        if self.case is not None and self.case not in kept:
            near = (self.worklist.neighbour(self.case, step) for step in (1, -1))
            self.case, self._previous = next((case for case in near if case in kept), None), None

    def _reread(self) -> None:
        """The worklist shows a verdict at once, and this one could not be saved after all."""
        self.batch = None
        self.chores.submit(partial(Contents.read, self.study), self._take, self.services.report)

    def _take(self, contents: Contents) -> None:
        changed = (contents.model, contents.classes) != (self.model, self.classes)
        self.classes, self.models = contents.classes, contents.models
        self.worklist.reset(contents.cases)
        if changed:
            self.batch = None
            self._use(contents.model)
        self._announce()

    def _on_loaded(self, case: int, outcome: Document | Exception) -> None:
        if isinstance(outcome, Document) and outcome.version:
            self.save(outcome)
            name = self.worklist.cases[case].name
            self.services.tell(f"{name}: corrections that could not be saved were brought back.")
        if case != self.case:
            self.drafter.poke()
        elif isinstance(outcome, Document):
            self._show(outcome)
            self.look_ahead()
        else:
            self.problem = outcome
            self.services.report(outcome)
            self._announce()

    def documents(self) -> list[Document]:
        held = self._shelf.documents
        return [held[case] for case in dict.fromkeys([*self._shelf.wanted, *held]) if case in held]

    def _next_job(self) -> Job | None:
        job = super()._next_job()
        if job is None and self.batch and (job := self.batch.next_job()) is None:
            self.services.tell(self.batch.summary, error=bool(self.batch.failures))
            self.batch = None
        return job

    def _write(self, document: Document) -> None:
        case, masks, origin = self._shelf.case_of(document), self.study.masks, document.origin
        mask, by_hand = document.mask.copy(), bool(document.painting or origin.hand)
        work = partial(masks.save_edit, case, mask)
        if origin.model and not by_hand:
            # Undo has led back to the untouched draft.
            work = partial(masks.save_draft, case, mask, model=origin.model, replace_hand_work=True)
        self.write_mask(case, mask, work, replaceable=by_hand)

    def _write_draft(self, document: Document, draft: Draft, slices: list[int]) -> None:
        self.mark_saved(document)
        case, whole = self._shelf.case_of(document), len(slices) == len(document.slices)
        mask = draft.mask if whole else document.mask.copy()
        work = partial(
            self.study.masks.save_draft,
            model=document.origin.model or "",
            uncertainty=draft.uncertainty,
            slices=slices,
            replace_hand_work=True,
        )
        self.write_mask(case, mask, partial(work, case, mask))

    def write_mask(
        self, case: int, mask: np.ndarray, work: Callable[[], Any], *, replaceable: bool = False
    ) -> None:
        """Like `write`, for `work` that saves `mask`: if it fails, the mask is kept and retried."""

        def save() -> None:
            work()
            spare_mask(self.study, case).discard()

        def rescue() -> None:
            spare_mask(self.study, case).keep(mask)

        self._queue(case, save, case, rescue=rescue, replaceable=replaceable)

    def _queue(self, case: int, work: Callable[[], Any], holds: int | None, **options: Any) -> None:
        def write() -> tuple[StudyCase, set[int]]:
            work()
            return self.study.case(case), set(self.study.masks.approvals(case))

        def done(outcome: tuple[StudyCase, set[int]]) -> None:
            # A later write will bring a later record.
            if not self.autosave.holds(case):
                self.worklist.update(outcome[0])
            if case == self.case:
                self.approved = outcome[1]

        self.autosave.add(Write(write, done, holds, **options))
