"""What working on a study and on a single image have in common: drafts, corrections, saving."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary, WeakSet

import numpy as np
from psygnal import Signal

from napari_segssm.assist.assister import Assister
from napari_segssm.state.autosave import Autosave
from napari_segssm.state.document import Document, planes
from napari_segssm.state.drafter import Drafter, Job
from napari_segssm.state.lane import Lane
from napari_segssm.state.models import ModelChoice
from napari_segssm.state.services import Services
from napari_segssm.state.threshold import Threshold
from napari_segssm.state.tidier import Tidier
from segssm.inference.draft import Draft
from segssm.study.labels import match_labels

NOT_READY = "The draft is not ready yet."


@dataclass(frozen=True)
class _Request:
    """The user asked for a draft of `document`, or of one slice, when it was at `version`."""

    document: Document
    version: int
    index: int | None


class Session:
    # `document` is another one, or None while the next is loading.
    opened = Signal()
    # Anything else that a panel shows.
    changed = Signal()

    def __init__(self, services: Services) -> None:
        self.services = services
        self.document: Document | None = None
        self.classes: dict[int, str] = {}
        self.model: ModelChoice | None = None
        self.models: list[ModelChoice] = []
        self.autosave = Autosave(services.post)
        self.drafter = Drafter(services, self._next_job, lambda: self.assister.is_answering)
        # For short jobs that the user waits for.
        self.chores = Lane("chores", services.post)
        self.threshold = Threshold(self.chores, services.report)
        self.tidier = Tidier(self.chores, services)
        self.assister = Assister(self)
        self._request: _Request | None = None
        self._undraftable: WeakSet[Document] = WeakSet()
        self._saved: WeakKeyDictionary[Document, int] = WeakKeyDictionary()
        self.autosave.changed.connect(self._announce)
        self.autosave.refused.connect(services.report)
        self.drafter.changed.connect(self._announce)

    @property
    def is_drafting(self) -> bool:
        """Whether the user is waiting for a draft of the open case."""
        document = self.document
        waiting = document and document.untouched and not document.origin.model
        return bool(self._request or (waiting and self._lacks_draft(document)))

    @property
    def is_saved(self) -> bool:
        document = self.document
        changed = document and document.version != self._saved.get(document, 0)
        return self.autosave.idle and not changed

    @property
    def can_move_threshold(self) -> bool:
        document = self.document
        return bool(
            document and document.draft and self.model and document.origin.model == self.model.name
        )

    def choose_model(self, model: str | Path) -> None:
        """Draft with a model file or a starter model from now on."""
        raise NotImplementedError

    def tick(self) -> None:
        """Call a few times a second. Saves what changed, even in the middle of a stroke."""
        if self.document:
            self.save(self.document)
        self.autosave.resume()

    def flush(self) -> None:
        """Start saving at once, including a change that no event announced."""
        if self.document:
            self.document.settle()
            self.save(self.document)

    def save(self, document: Document) -> None:
        if document.version != self._saved.get(document, 0):
            self.mark_saved(document)
            self._write(document)

    def mark_saved(self, document: Document) -> None:
        """The caller is saving this version in a way of its own."""
        self._saved[document] = document.version

    def would_replace_work(self, index: int | None = None) -> bool:
        """Whether `segment` would change pixels that a person drew or approved."""
        document = self.document
        if document is None or self.model is None:
            return False
        document.settle()
        at_stake = list(document.protected.intersection(_targets(document, index)))
        if document.draft is None or not at_stake:
            return bool(at_stake)
        return bool(
            (planes(document.mask)[at_stake] != planes(document.draft.mask)[at_stake]).any()
        )

    def segment(self, index: int | None = None) -> None:
        """Put the model's draft in the mask, or in one axial slice, as one undo step.

        In a whole scan, the slices that a person worked on stay as they are, unless all are such.
        """
        if self.document is None:
            return
        if self.model is None:
            self.services.tell("There is no model to segment with. Choose one, or draw by hand.")
        elif self.document.draft:
            self._apply(self.document, self.document.draft, index)
        else:
            self._undraftable.discard(self.document)
            self._request = _Request(self.document, self.document.version, index)
            self.drafter.poke()
        self._announce()

    def stop_drafting(self) -> None:
        if self.document:
            self._undraftable.add(self.document)
        self._request = None
        self.drafter.cancel()
        self._announce()

    def close(self) -> None:
        """Finish saving. The panels may be gone already, so nobody is told."""
        self.changed.disconnect()
        self.flush()
        self.drafter.close()
        self.assister.close()
        self.chores.close()
        self.autosave.close()

    def _write(self, document: Document) -> None:
        raise NotImplementedError

    def _write_draft(self, document: Document, draft: Draft, slices: list[int]) -> None:
        """`slices` of the mask have just become exactly the model's."""
        self.save(document)

    def documents(self) -> list[Document]:
        """Those in memory, the most pressing first."""
        return [self.document] if self.document else []

    def _show(self, document: Document | None) -> None:
        self.threshold.abandon()
        self.tidier.abandon()
        if self.document:
            self.flush()
            self.document.changed.disconnect(self._announce)
        self.document, self._request = document, None
        if document:
            document.changed.connect(self._announce)
        self.opened.emit()
        self.drafter.poke()
        self._announce()

    def _use(self, model: ModelChoice | None) -> None:
        self.model = model
        self.drafter.use(model, self.classes)
        self._undraftable.clear()
        for document in self.documents():
            document.draft = None
        self.drafter.poke()
        self._announce()

    def _lacks_draft(self, document: Document | None) -> bool:
        return bool(
            self.model and document and not document.draft and document not in self._undraftable
        )

    def _next_job(self) -> Job | None:
        if self._request:
            return self._job(self._request.document, self._request.index)
        for document in self.documents():
            # A corrected case needs its draft only for the threshold and the uncertainty.
            if self._lacks_draft(document) and (document.untouched or document is self.document):
                return self._job(document, None)
        return None

    def _job(self, document: Document, index: int | None) -> Job:
        return Job(
            key=(document, index),
            image=lambda: document.image,
            done=partial(self._on_draft, document, index),
            failed=partial(self._on_no_draft, document),
            slices=None if index is None else [index],
            urgent=document is self.document,
        )

    def _on_draft(self, document: Document, index: int | None, draft: Draft) -> None:
        if document not in self.documents():
            return
        if index is None:
            document.draft = draft
        request = self._request
        asked = request and request.document is document and index in (None, request.index)
        if asked:
            self._request = None
        if document is self.document and not document.painting:
            document.settle()
        if document.untouched and index is None:
            self._apply(document, draft, None)
        elif request and asked and request.version == document.version:
            self._apply(document, draft, request.index)
        elif document is self.document and (asked or self._began_by_hand(document)):
            self.services.tell("The draft is ready, but your drawing was kept. Segment uses it.")

    def _began_by_hand(self, document: Document) -> bool:
        drawn = document.painting or document.can_undo
        return drawn and not document.origin.model and self.services.message in ("", NOT_READY)

    def _on_no_draft(self, document: Document, error: Exception) -> None:
        self._undraftable.add(document)
        if document is self.document:
            self._request = None
            self.services.report(error)

    def _apply(self, document: Document, draft: Draft, index: int | None) -> None:
        assert self.model
        self.save(document)
        targets = _targets(document, index)
        drafted = match_labels(self.model.card.classes, self.classes).values()
        incoming, pure = _merged(document, draft, targets, list(self.classes.keys() - drafted))
        document.take_draft(incoming, self.model.name, pure)
        if len(pure) == len(targets):
            self._write_draft(document, draft, pure)
        if document is self.document:
            self._comment(draft, index, len(document.slices) - len(targets))

    def _comment(self, draft: Draft, index: int | None, left: int) -> None:
        if not draft.mask[slice(None) if index is None else index].any():
            self.services.tell("The model found nothing here.")
        elif index is None and left:
            self.services.tell(f"The slices that you worked on ({left}) were left as they are.")
        elif self.services.message == NOT_READY:
            self.services.tell("")

    def _announce(self) -> None:
        self.changed.emit()


def _targets(document: Document, index: int | None) -> list[int]:
    """The slices that a draft may go into."""
    if index is not None:
        return [index]
    protected = document.protected
    return [each for each in document.slices if each not in protected] or list(document.slices)


def _merged(
    document: Document, draft: Draft, targets: list[int], others: list[int]
) -> tuple[dict[int, np.ndarray], list[int]]:
    """The `targets`' new planes, and which of them are purely the draft's.

    The `others` are classes that the model knows nothing of. They stay as they were drawn.
    """
    incoming, pure = {target: planes(draft.mask)[target] for target in targets}, []
    for target in targets:
        before = planes(document.mask)[target]
        if others and target in document.protected and (kept := np.isin(before, others)).any():
            incoming[target] = np.where(kept, before, incoming[target])
        else:
            pure.append(target)
    return incoming, pure
