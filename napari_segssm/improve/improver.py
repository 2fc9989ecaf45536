"""What the Improve tab shows and does. The job is another process, so its files are polled."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from psygnal import Signal

from napari_segssm.state.lane import Lane, describe
from napari_segssm.state.study_session import StudySession
from segssm.improve import decisions, job
from segssm.improve.comparison import Comparison
from segssm.improve.effort import Effort, Memo, effort_by_model
from segssm.improve.held_out import evidence_key
from segssm.improve.planning import Options
from segssm.improve.readiness import shortfall
from segssm.improve.standing import Standing
from segssm.study import Study


@dataclass(frozen=True)
class Findings:
    """What takes the database to know, and so is read only while the tab is on show."""

    shortfall: str | None
    # Each of the study's models, oldest first.
    efforts: dict[str, Effort | None]
    # The `evidence_key` of a candidate at rest, and its comparison if that still holds.
    key: str | None
    comparison: Comparison | None

    @classmethod
    def read(cls, study: Study, standing: Standing | None, memo: Memo) -> Findings:
        key = comparison = None
        if standing and standing.has_candidate and not standing.is_running:
            key = evidence_key(study, standing.round.candidate)
            comparison = decisions.fresh_comparison(study, standing.round)
        efforts = {each.model: each for each in effort_by_model(study, memo)}
        models = {each.name: efforts.get(each.name) for each in study.models.all()}
        return cls(shortfall(study), models, key, comparison)


class Improver:
    changed = Signal()

    def __init__(self, session: StudySession) -> None:
        self.session = session
        self.standing: Standing | None = None
        self.findings: Findings | None = None
        # Why the study's rounds cannot be read.
        self.problem = ""
        self._lane = Lane("improve", session.services.post)
        self._memo: Memo = {}
        self._reading = False
        # The session's cases and model when `findings` were asked for.
        self._basis: object = None
        self._compared_for: str | None = None

    def poll(self, *, on_show: bool) -> None:
        if self._reading:
            return
        session, study, before = self.session, self.session.study, self.standing
        basis = [*session.worklist.cases.values(), session.model, session.classes]
        outdated = on_show and basis != self._basis
        self._reading, self._basis = True, basis if on_show else self._basis

        def read() -> tuple[Standing | None, Findings | None]:
            now = Standing.read(study.folder)
            wanted = on_show and (outdated or _moment(now) != _moment(before))
            return now, Findings.read(study, now, self._memo) if wanted else None

        self._lane.submit(read, lambda outcome: self._take(*outcome), self._on_unreadable)

    def improve(self, options: Options) -> None:
        self._start("Preparing the approved masks…", partial(job.improve, options=options))

    def resume(self) -> None:
        self._start("Resuming…", job.resume)

    def compare(self) -> None:
        self._start("Starting the comparison…", job.compare)

    def bring_in(self, model: Path) -> None:
        self._start("Bringing the model in…", partial(job.bring_in, model=model))

    def discard(self) -> None:
        self._start("Discarding…", decisions.discard)

    def cancel(self) -> None:
        self._in_background(lambda study: job.cancel(study.folder))

    def adopt(self, *, against_advice: bool) -> None:
        self._switch(partial(decisions.adopt, against_advice=against_advice))

    def restore(self, model: str) -> None:
        self._switch(lambda study: study.models.adopt(model))

    def close(self) -> None:
        """The job goes on."""
        self._lane.close()

    def _start(self, title: str, action: Callable[[Study], Any]) -> None:
        session = self.session
        session.run(title, lambda _: action(session.study), lambda _: self._look_again())

    def _in_background(self, action: Callable[[Study], Any]) -> None:
        work = partial(action, self.session.study)
        self._lane.submit(work, lambda _: self._look_again(), self.session.services.report)

    def _switch(self, action: Callable[[Study], Any]) -> None:
        """Change the model once all edits are saved, and then refresh the untouched drafts."""
        session, before = self.session, self.session.model

        def switched() -> None:
            if session.model and session.model != before:
                session.segment_all()
                session.services.tell(f"{session.model.name} drafts from now on.")
            self._look_again()

        session.flush()
        session.amend(partial(action, session.study))
        session.autosave.then(switched)

    def _look_again(self) -> None:
        self._basis = None
        self.poll(on_show=True)

    def _take(self, standing: Standing | None, findings: Findings | None) -> None:
        moved = _moment(standing) != _moment(self.standing)
        self._reading, self.problem, self.standing = False, "", standing
        if findings:
            self.findings = findings
        elif moved:
            # The user is looking at another tab.
            self.findings = self._basis = None
            if standing and standing.state in ("done", "failed", "interrupted"):
                self._point_to(standing)
        if standing and findings and self._wants_comparing(standing, findings):
            self._compared_for = findings.key
            self._in_background(job.compare)
        self.changed.emit()

    def _point_to(self, standing: Standing) -> None:
        services = self.session.services
        if not (services.is_error and services.message):
            message = f"{standing.describe()} See the Improve tab."
            services.tell(message, error=standing.state != "done")

    def _wants_comparing(self, standing: Standing, findings: Findings) -> bool:
        """An outdated comparison is made again unasked, but once only, and not after a cancel."""
        waiting = standing.state == "done" and not standing.was_cancelled
        return waiting and not findings.comparison and findings.key != self._compared_for

    def _on_unreadable(self, error: Exception) -> None:
        self._reading, self._basis, self.problem = False, None, describe(error)
        self.changed.emit()


def _moment(standing: Standing | None) -> object:
    return standing and (standing.round, standing.state)
