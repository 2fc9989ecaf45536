"""What the job does: `segssm train` on the round's snapshot, and then the comparison."""

import os
from contextlib import suppress

from segssm.fit import training
from segssm.fit.reporter import Watcher
from segssm.fit.run_folder import Status
from segssm.improve.comparison import Comparison
from segssm.improve.rounds import Activity, Round
from segssm.improve.scoring import score_both
from segssm.improve.snapshot import follow_images
from segssm.study import Study


class _CancelledError(Exception):
    pass


def work(round_: Round, *, train: bool) -> None:
    def progress(done: int, total: int) -> None:
        round_.note_activity(Activity(stage="comparing", pid=os.getpid(), progress=done / total))
        if round_.cancel_request.exists():
            raise _CancelledError

    round_.forget(Comparison)
    if train and _train(round_).state != "finished":
        return
    with Study.open(round_.study, read_only=True) as study, suppress(_CancelledError):
        progress(0, 1)
        round_.write(score_both(study, round_, progress))


def _train(round_: Round) -> Status:
    plan = round_.plan
    with Study.open(round_.study, read_only=True) as study:
        follow_images(round_.snapshot, study)
    return training.train(
        [round_.snapshot],
        round_.run.path,
        recipe=round_.recipe,
        init=round_.study / "models" / plan.parent if plan.parent else None,
        resume=True,
        device=plan.device,
        watcher=_PassOnCancel(round_),
    )


class _PassOnCancel(Watcher):
    """A run forgets a request from before it began, and loading torch takes a while."""

    def __init__(self, round_: Round) -> None:
        self._round = round_

    def show(self, status: Status) -> None:
        if self._round.cancel_request.exists():
            self._round.run.request_stop()
