"""What a study says about its cases, revisions and models: snapshots, safe to pass around."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args

from segssm.io.case import Part

Status = Literal["new", "draft", "edited", "approved", "flagged", "skipped"]
STATUSES: tuple[Status, ...] = get_args(Status)
TO_DO: tuple[Status, ...] = ("new", "draft", "edited")
RevisionKind = Literal["draft", "edited", "imported", "restored"]
# Called with (done, total). It may raise to cancel.
Progress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class StudyCase:
    id: int
    # Unique in the study, and safe as a file name.
    name: str
    image: Path
    series: str | None
    # The patient or video. A case without one is its own group.
    group: str | None
    # A scan is "approved" once all its slices are, and "edited" while only some are.
    status: Status
    note: str
    # The number of the current revision; None until there is a mask.
    revision: int | None
    # The model behind the latest draft, and how unsure of it that model was, from 0 to 1.
    model: str | None
    uncertainty: float | None
    # The shape of its masks; None until the image has been read.
    shape: tuple[int, ...] | None
    # How many slices are approved. A photo counts as one slice.
    approved_slices: int

    @property
    def is_usable(self) -> bool:
        """Whether some of its mask is approved, and nobody has set the case aside since."""
        return self.approved_slices > 0 and self.status not in ("flagged", "skipped")


@dataclass(frozen=True, slots=True)
class Revision:
    case: int
    # Counts from 1 within the case.
    number: int
    kind: RevisionKind
    author: str
    time: datetime
    # The model that drafted this mask, or the one that it was corrected from.
    model: str | None
    # The slices in which it differs from the revision before. A photo is slice 0.
    changed: tuple[int, ...]
    # The labels that it holds; none for an empty mask.
    labels: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Approval:
    revision: int
    author: str
    time: datetime


@dataclass(frozen=True, slots=True)
class StudyModel:
    # Unique in the study.
    name: str
    path: Path
    added: datetime


@dataclass(frozen=True, slots=True)
class Adoption:
    """A time when someone made `model` the current one."""

    model: str
    author: str
    time: datetime


@dataclass(frozen=True, slots=True)
class ApprovedCase:
    case: StudyCase
    # "test" is the held-out part.
    part: Part
    # The approved slices of `case.revision`; None means all.
    slices: tuple[int, ...] | None
