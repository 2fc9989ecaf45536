"""How much correcting each model's drafts needed before they were approved."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from segssm.errors import InputError
from segssm.evaluation.metrics import dice
from segssm.improve.readiness import counted
from segssm.study import Revision, Study, StudyCase


class Correction(NamedTuple):
    """What became of one model's draft of one case."""

    model: str
    # Between the draft and the approved mask, in the approved slices that the model drafted.
    dice: float


@dataclass(frozen=True)
class Effort:
    model: str
    cases: int
    # How many of them were approved just as drafted.
    unchanged: int
    # The mean of 1 − Dice between draft and approved mask.
    corrected: float

    def describe(self) -> str:
        cases = counted(self.cases, "case")
        return f"{cases}: {self.corrected:.1%} corrected, {self.unchanged} unchanged"


# What `effort_by_model` has worked out already. A case's record changes whenever its mask does.
Memo = dict[StudyCase, list[Correction]]


def effort_by_model(study: Study, memo: Memo | None = None) -> list[Effort]:
    """In the order in which the models were first adopted."""
    memo = {} if memo is None else memo
    scores: dict[str, list[float]] = {each.model: [] for each in study.models.history()}
    for case in study.cases():
        if case.is_usable and case not in memo:
            # A damaged revision is reported where it is opened.
            with suppress(InputError):
                memo[case] = corrections_of(study, case)
        for model, score in memo.get(case, []):
            scores.setdefault(model, []).append(score)
    return [
        Effort(model, len(each), each.count(1), 1 - fmean(each))
        for model, each in scores.items()
        if each
    ]


def corrections_of(study: Study, case: StudyCase) -> list[Correction]:
    """Nothing for a mask that was drawn from scratch or brought in."""
    history = study.masks.history(case.id)
    slices: dict[Revision, list[int]] = defaultdict(list)
    for index in study.masks.approvals(case.id):
        if draft := _draft_behind(history, index):
            slices[draft].append(index)
    if not slices:
        return []
    approved = _planes(study, case, case.revision)
    drafted = np.zeros_like(approved)
    by_model: dict[str, list[int]] = defaultdict(list)
    for draft, indices in slices.items():
        drafted[indices] = _planes(study, case, draft.number)[indices]
        by_model[draft.model or ""] += indices
    labels = {label for each in history for label in each.labels}
    return [
        Correction(model, dice(drafted[indices], approved[indices], labels))
        for model, indices in by_model.items()
    ]


def _planes(study: Study, case: StudyCase, revision: int | None) -> np.ndarray:
    mask = study.masks.load(case.id, revision)
    assert mask is not None
    return mask.reshape(-1, *mask.shape[-2:])


def _draft_behind(history: list[Revision], index: int) -> Revision | None:
    """The last draft of this slice. Drafts pass over a slice once it holds hand work."""
    draft, by_hand = None, False
    for revision in history:
        changed = index in revision.changed
        if revision.kind == "draft":
            if changed or not (by_hand or draft):
                draft, by_hand = revision, False
        elif changed:
            draft, by_hand = (None if revision.kind == "imported" else draft), True
    return draft
