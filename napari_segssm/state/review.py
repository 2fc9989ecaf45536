"""The user's verdicts on the open case: approve, nothing here, flag, skip, restore."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from napari_segssm.state.document import Origin
from napari_segssm.state.session import NOT_READY
from napari_segssm.state.study_session import StudySession
from napari_segssm.state.tidier import NOT_TIDIED
from segssm.study import Revision, Status


def approve(session: StudySession, index: int | None = None, *, empty: bool = False) -> bool:
    """Approve what is on screen and move on, or approve one slice. Says whether it did.

    An empty mask must be meant, so that a hasty key never approves a draft that is yet to come.
    """
    document, case = session.document, session.case
    if document is None or case is None or session.autosave.problem:
        return False
    if any(not each.shown for each in session.assister.waiting):
        session.services.tell("Your click is not answered yet.")
        return False
    if session.tidier.waiting:
        session.services.tell(NOT_TIDIED)
        return False
    session.assister.cancel()
    part = slice(None) if index is None else index
    session.threshold.abandon()
    if empty:
        mask = document.mask.copy()
        mask[part] = 0
        document.edit(mask)
    elif session.is_drafting and not document.mask[part].any():
        session.services.tell(NOT_READY)
        return False
    elif index is None and not document.mask.any():
        where = "in scan" if document.image.is_volume else "here"
        session.services.tell(f"Nothing is outlined. If that is right, press “Nothing {where}”.")
        return False
    session.flush()
    document.reviewed.update(document.slices if index is None else [index])
    slices = None if index is None else [index]
    session.write(
        case, partial(session.study.masks.approve, case, document.mask.copy(), slices=slices)
    )
    if index is None:
        _move_on(session, "approved")
    return True


def set_aside(session: StudySession, mark: Literal["flagged", "skipped"]) -> None:
    """Flag or skip the case and move on; if it already is, take that back."""
    if (record := session.record) is None or session.autosave.problem:
        return
    session.flush()
    undoing = record.status == mark
    session.write(record.id, partial(session.study.mark, record.id, None if undoing else mark))
    if not undoing:
        _move_on(session, mark)


def restore(session: StudySession, revision: Revision) -> None:
    """Bring back an earlier mask of the open case, as a new revision and one undo step."""
    document, masks = session.document, session.study.masks

    def show(mask: np.ndarray | None) -> None:
        if document is None or document is not session.document or mask is None:
            return
        session.flush()
        document.edit(mask, Origin(revision.model, document.origin.hand))
        session.mark_saved(document)
        work = partial(masks.restore, revision.case, revision.number)
        session.write_mask(revision.case, mask, work)

    if revision.case == session.case:
        load = partial(masks.load, revision.case, revision.number)
        session.chores.submit(load, show, session.services.report)


def _move_on(session: StudySession, status: Status) -> None:
    record, worklist = session.record, session.worklist
    assert record
    worklist.update(replace(record, status=status))
    if (following := next(worklist.upcoming(record.id), None)) is not None:
        session.open(following)
    elif len(worklist.shown) < len(worklist.cases):
        session.services.tell("That was the last case to do under this filter.")
    else:
        session.services.tell("Every case is done. The Study tab exports the masks.")
