"""Drafting every case that has no hand work, whenever the open case leaves the model free."""

from collections import deque
from functools import partial
from typing import TYPE_CHECKING

from napari_segssm.state.drafter import Job
from napari_segssm.state.lane import describe
from segssm.improve.ordering import lacks_draft
from segssm.inference.draft import Draft

if TYPE_CHECKING:
    from napari_segssm.state.study_session import StudySession


class Batch:
    def __init__(self, session: StudySession, model: str) -> None:
        self._session = session
        self._model = model
        cases = session.worklist.cases.values()
        self._left = deque(case.id for case in cases if lacks_draft(case, model))
        self.total = len(self._left)
        self.failures: list[str] = []

    @property
    def done(self) -> int:
        return self.total - len(self._left)

    @property
    def summary(self) -> str:
        if self.failures:
            count = len(self.failures)
            return f"{count} of {self.total} could not be segmented. The first: {self.failures[0]}"
        return "Every case now has a draft or a mask."

    def next_job(self) -> Job | None:
        cases = self._session.worklist.cases
        while self._left and not lacks_draft(cases[self._left[0]], self._model):
            self._left.popleft()
        if not self._left:
            return None
        case = self._left[0]
        read = partial(self._session.study.images.read, case)
        return Job(case, read, partial(self._on_draft, case), partial(self._on_error, case))

    def _on_draft(self, case: int, draft: Draft) -> None:
        self._tick_off(case)
        # The study itself refuses to put a draft over hand work that was saved in the meantime.
        save = partial(
            self._session.study.masks.save_draft, model=self._model, uncertainty=draft.uncertainty
        )
        if self._session.batch is self and not self._session.holds(case):
            self._session.write(case, partial(save, case, draft.mask))

    def _on_error(self, case: int, error: Exception) -> None:
        self._tick_off(case)
        self.failures.append(describe(error))

    def _tick_off(self, case: int) -> None:
        if self._left and self._left[0] == case:
            self._left.popleft()
