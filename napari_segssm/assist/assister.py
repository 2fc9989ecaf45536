"""Answers clicks in the order they were made, and embeds images ahead while nothing else runs."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_segssm.assist.head_start import HeadStart
from napari_segssm.assist.remote import RemoteSam
from napari_segssm.assist.sheets import Sheets, sheet_of
from napari_segssm.state.document import Document, Mark, planes
from napari_segssm.state.lane import Lane
from napari_segssm.state.user_files import preferences, remember
from segssm.errors import InputError
from segssm.inference.assist.picture import Picture
from segssm.inference.assist.prompts import Box, Click
from segssm.inference.assist.sheet import Sheet
from segssm.worker.client import CancelledError

if TYPE_CHECKING:
    from napari_segssm.state.session import Session

OVERTAKEN = "You changed the outline before your click was answered, so the click was dropped."
LEFT_BEHIND = "You moved on before your click was answered, so that case is as you saw it."
# Seconds before a progress bar is worth its flicker.
_PATIENCE = 0.4


@dataclass(eq=False)
class Request:
    index: int
    label: int
    prompt: Click | Box
    made: float = field(default_factory=time.monotonic)
    # A first answer is in the mask, and a finer one is to come.
    shown: bool = False


@dataclass(eq=False)
class _Job:
    picture: Picture
    # None when only looking ahead.
    request: Request | None = None
    cancelled: bool = False
    fraction: float = 0.0

    def go_on(self, fraction: float) -> bool:
        self.fraction = fraction
        return not self.cancelled


class Assister:
    def __init__(self, session: Session) -> None:
        known = preferences().get("assist_folder")
        # Where the model is. None until the user has agreed to one.
        self.folder = Path(known) if known else None
        # The last folder could not be loaded, so the user is to be asked again.
        self.refused = False
        self.waiting: list[Request] = []
        self.running: _Job | None = None
        self.sheets = Sheets()
        self._session, self._services = session, session.services
        self._lane = Lane("assist", session.services.post)
        self._head_start = HeadStart()
        # How many presses are being worked out.
        self._presses = 0
        # What the waiting clicks were made on.
        self._document: Document | None = None
        self._version = 0
        self._slice: int | None = None
        self._label = 1
        self._failed = False
        self._landing = False
        session.changed.connect(self.poke)

    @property
    def delay(self) -> float | None:
        """How far an embedding has come, if a click is kept waiting for one."""
        if not self.waiting or time.monotonic() - self.waiting[0].made < _PATIENCE:
            return None
        return self.running.fraction if self.running else 0.0

    @property
    def is_answering(self) -> bool:
        """Whether the user is about to see a click's result. Loading the model does not count."""
        job = self.running
        return bool(self._presses or (job and job.request and job.picture.whole.embedded))

    def use(self, folder: Path | None) -> None:
        self.folder, self._failed = folder, False
        remember(assist_folder=folder and str(folder))
        self._session.changed.emit()

    def look_at(self, index: int | None, label: int, window: tuple[float, float]) -> None:
        """Say which slice of a scan is about to be clicked on, if any, and for which class."""
        self._slice, self._label, self.sheets.window = index, label, window
        self.poke()

    def expect(self, index: int, label: int, click: Click) -> None:
        """The button is down. This changes nothing, but makes the `ask` that follows quicker."""
        document = self._session.document
        if not (document and self.folder) or self.waiting or self._session.is_drafting:
            return
        picture = self.sheets.picture(document, index)
        if not picture.whole.embedded:
            return
        sam, situation = self.sam(lambda _: True), _situation(document, label, click)

        def work() -> None:
            sheet = sheet_of(document, index, label, picture)
            self._head_start.work_out(sheet, sam, click, situation)

        def end(_: object) -> None:
            self._presses -= 1

        if self.running:
            self.running.cancelled = True
        self._presses += 1
        # If this fails, so will the click itself, which says why.
        self._lane.submit(work, end, end)

    def ask(self, index: int, label: int, prompt: Click | Box) -> None:
        if document := self._session.document:
            document.settle()
            self.poke()
            self._document, self._version, self._failed = document, document.version, False
            self.waiting.append(Request(index, label, prompt))
            if self._services.message:
                self._services.tell("")
            self.poke()

    def withdraw(self) -> bool:
        """Take back the latest click, and say whether it had yet to change the mask."""
        if not self.waiting:
            return False
        request = self.waiting.pop()
        self._session.changed.emit()
        return not request.shown

    def cancel(self) -> None:
        self.waiting.clear()
        self._session.changed.emit()

    def sam(self, go_on: Callable[[float], bool]) -> RemoteSam:
        assert self.folder
        return RemoteSam(self._services.assist_worker, self.folder, go_on)

    def poke(self) -> None:
        """Something changed: see what is worth doing now."""
        if self._landing:
            return
        self._drop_stale_clicks()
        if job := self.running:
            job.cancelled = job.cancelled or not self._is_wanted(job)
        elif self.folder and self.waiting and not self._session.is_drafting:
            self._answer(self.waiting[0])
        elif self.folder and self._is_idle and not self._failed:
            self._look_ahead()

    def close(self) -> None:
        self.waiting.clear()
        if self.running:
            self.running.cancelled = True
        self._lane.close()

    @property
    def _is_idle(self) -> bool:
        session = self._session
        return not (session.is_drafting or session.drafter.running or self._services.task)

    def _is_wanted(self, job: _Job) -> bool:
        if job.request:
            return job.request in self.waiting
        if self.waiting and self._document and not self._session.is_drafting:
            # The click needs this embedding, and has no use for any other.
            picture = self.sheets.picture(self._document, self.waiting[0].index)
            return job.picture is picture and not picture.whole.embedded
        return self._is_idle and any(job.picture is each for _, _, each in self._ahead())

    def _drop_stale_clicks(self) -> None:
        document = self._document
        if not (self.waiting and document):
            self._document = None
        elif document is not self._session.document:
            self._drop(LEFT_BEHIND)
        elif document.version != self._version and not document.untouched:
            self._drop(OVERTAKEN)
        elif document.version != self._version:
            # The draft has come. The clicks are answered afresh, from it.
            self._version = document.version
            self.waiting[0] = replace(self.waiting[0])

    def _drop(self, reason: str) -> None:
        unanswered = not self.waiting[-1].shown
        self.waiting.clear()
        if unanswered:
            self._services.tell(reason)

    def _answer(self, request: Request) -> None:
        document, index = self._document, request.index
        assert document
        job = _Job(self.sheets.picture(document, index), request)
        sam, origin = self.sam(job.go_on), document.origin
        situation = _situation(document, request.label, request.prompt)
        if isinstance(request.prompt, Click):
            mark = Mark(index, request.label, request.prompt)
            origin = replace(origin, marks=(*origin.marks, mark))

        def land(mask: np.ndarray, final: bool = True) -> None:
            if not document.painting:
                document.settle()
            self._drop_stale_clicks()
            if request not in self.waiting:
                return
            if request.shown or not np.array_equal(mask, planes(document.mask)[index]):
                self._landing = True
                try:
                    document.edit_planes({index: mask}, origin, gesture=request)
                finally:
                    self._landing = False
                self._version, request.shown = document.version, True
            if final:
                self.waiting.remove(request)
                if not request.shown:
                    self._services.tell("That changed nothing. Click on what is wrong.")

        def preview(mask: np.ndarray) -> None:
            self._services.post(partial(land, mask, False))

        def work() -> np.ndarray:
            early, final = self._head_start.take(job.picture, situation)
            if early is not None:
                if final:
                    return early
                preview(early)
            sheet = sheet_of(document, index, request.label, job.picture)
            return sheet.corrected(sam, request.prompt, preview)

        self._run(job, work, land)

    def _ahead(self) -> list[tuple[Document, int, Picture]]:
        """The slice on show, or this photo and the next."""
        if (document := self._session.document) is None:
            return []
        if not document.image.is_volume:
            places = [
                (each, 0) for each in self._session.documents()[:2] if not each.image.is_volume
            ]
        else:
            places = [] if self._slice is None else [(document, self._slice)]
        return [(each, index, self.sheets.picture(each, index)) for each, index in places]

    def _look_ahead(self) -> None:
        for document, index, picture in self._ahead():
            if self.sheets.prepared.get(picture) != (state := (document.version, self._label)):
                self._prepare(document, index, picture, state)
                return

    def _prepare(
        self, document: Document, index: int, picture: Picture, state: tuple[int, int]
    ) -> None:
        job = _Job(picture)
        sam, label = self.sam(job.go_on), self._label
        clicks = document.origin.clicks(index, label)

        def work() -> None:
            sheet = Sheet(picture, planes(document.mask)[index], label, clicks=clicks)
            for view in sheet.likely_views():
                if not view.embedded:
                    sam.embed(view.pixels)
                    view.embedded = True

        if not document.painting:
            self._run(job, work, lambda _: self.sheets.prepared.update({picture: state}))

    def _run(self, job: _Job, work: Callable[[], Any], done: Callable[[Any], Any]) -> None:
        def finish(callback: Callable[[Any], Any], outcome: Any) -> None:
            callback(outcome)
            self.running = None
            if job.request:
                self._session.changed.emit()
            else:
                self.poke()

        self.running = job
        self._lane.submit(work, partial(finish, done), partial(finish, partial(self._fail, job)))

    def _fail(self, job: _Job, error: Exception) -> None:
        if isinstance(error, CancelledError) and job.cancelled:
            return
        # Looking ahead stops, quietly. A click tries again, and says what is wrong.
        self._failed = True
        if job.request in self.waiting:
            self.waiting.clear()
            self._services.report(error)
            if isinstance(error, InputError):
                self.refused = True
                self.use(None)


def _situation(document: Document, label: int, prompt: Click | Box) -> object:
    return document.version, document.draft, label, prompt
