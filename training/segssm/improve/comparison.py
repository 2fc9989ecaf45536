"""The current model against the candidate on the same held-out cases, and what that shows."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, Literal

import numpy as np

from segssm.fit.corpus import listed
from segssm.improve.readiness import counted
from segssm.schema import Schema

Verdict = Literal["better", "worse", "same", "too_few", "first", "weak"]

# Patients or videos. Below the first no verdict is given, and below the second, finding no
# difference says more about the cases than about the models.
FEWEST_GROUPS, ENOUGH_GROUPS = 4, 10
# A case whose Dice moved by less than this counts as neither better nor worse.
NOTICEABLE = 0.005
# Correcting a draft below this is about as much work as drawing afresh.
USEFUL_DICE = 0.5


class CaseResult(Schema):
    case: int
    name: str
    # Equal for the cases of one patient or video.
    group: int
    # Dice against the approved mask. `current` is None while the study has no model.
    current: float | None
    candidate: float
    # The model whose draft was approved without a change, if one was.
    unchanged_from: str | None = None
    # The slice in the case's picture, for a scan.
    slice: int | None = None

    @property
    def change(self) -> float:
        return self.candidate - (self.current or 0)


class Comparison(Schema):
    # The `evidence_key` when it was made. Under any other, it is out of date.
    key: str
    current: str | None
    candidate: str
    cases: tuple[CaseResult, ...]
    # Held-out cases that are not scored, since a model has seen them or their patient.
    seen: int = 0
    unreadable: int = 0
    # The models of which nobody recorded what they learnt from.
    unknown_lineage: tuple[str, ...] = ()
    # The approved cases that training would not learn from.
    untrained: tuple[str, ...] = ()

    @property
    def groups(self) -> int:
        return len({each.group for each in self.cases})

    @property
    def current_dice(self) -> float | None:
        scores = [each.current for each in self.cases if each.current is not None]
        return fmean(scores) if scores else None

    @property
    def candidate_dice(self) -> float | None:
        return fmean(each.candidate for each in self.cases) if self.cases else None

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """Of the mean change in Dice, at 95%."""
        if self.current is None or self.groups < FEWEST_GROUPS:
            return None
        return mean_interval([c.change for c in self.cases], [c.group for c in self.cases])

    @property
    def better(self) -> list[CaseResult]:
        return [each for each in self.by_change[::-1] if self.current and each.change >= NOTICEABLE]

    @property
    def worse(self) -> list[CaseResult]:
        return [each for each in self.by_change if each.change <= -NOTICEABLE]

    @property
    def by_change(self) -> list[CaseResult]:
        """The worst first."""
        return sorted(self.cases, key=lambda each: each.change)

    @property
    def verdict(self) -> Verdict:
        if self.current is None and self.candidate_dice is not None:
            return "first" if self.candidate_dice >= USEFUL_DICE else "weak"
        if self.interval is None:
            return "too_few"
        if self.interval[0] > 0:
            return "better"
        if self.interval[1] < 0:
            return "worse"
        return "same" if self.groups >= ENOUGH_GROUPS else "too_few"

    @property
    def recommended(self) -> bool:
        return self.verdict in ("better", "first")

    @property
    def headline(self) -> str:
        return {
            "better": "The new model is better.",
            "worse": "The new model is worse. Keep the current one.",
            "same": "No clear difference. Keep the current model.",
            "too_few": "Too few cases to tell.",
            "first": "Your first model is ready to draft.",
            "weak": "This model is not good enough to help yet.",
        }[self.verdict]

    @property
    def figures(self) -> str:
        if self.candidate_dice is None:
            return "No held-out case is new to both models."
        where = counted(len(self.cases), "held-out case")
        if self.groups < len(self.cases):
            where += (
                f" from {self.groups} patient{'s or videos' if self.groups > 1 else ' or video'}"
            )
        if self.current_dice is None:
            return f"Its Dice is {self.candidate_dice:.3f} on {where}, where 1 is a perfect match."
        text = f"Dice goes from {self.current_dice:.3f} to {self.candidate_dice:.3f} on {where}"
        if self.interval:
            low, high = self.interval
            text += f" (95% interval of the change: {low:+.3f} to {high:+.3f})"
        return f"{text}. {len(self.better)} got better and {len(self.worse)} worse."

    @property
    def notes(self) -> list[str]:
        """What a reader must know to weigh the verdict."""
        notes = []
        if self.verdict == "too_few":
            more = max(FEWEST_GROUPS - self.groups, 1)
            notes.append(
                f"One case in five is held out. Approve cases from about {5 * more} more patients "
                "or videos, and compare again."
            )
        if self.verdict == "weak":
            notes.append("Approve more cases, or train for longer.")
        if self.current:
            unchanged = sum(each.unchanged_from == self.current for each in self.cases)
            notes.append(
                "Masks approved unchanged favour the model that drafted them: "
                f"{unchanged or 'none'} of these came unchanged from the current model."
            )
        if self.seen:
            notes.append(
                f"Left out {counted(self.seen, 'held-out case')}, since one of the models has "
                "learnt from the same picture or patient."
            )
        if self.unreadable:
            notes.append(
                f"Left out {counted(self.unreadable, 'approved case')} whose image is missing, "
                "changed or damaged."
            )
        if self.untrained:
            notes.append(
                f"Training left out {listed(self.untrained)}: such a mask looks inverted, or its "
                "picture copies a held-out one."
            )
        for name in self.unknown_lineage:
            notes.append(f"Nothing records all that {name} learnt from: maybe these very cases.")
        return notes

    def summary(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        derived = ("verdict", "recommended", "current_dice", "candidate_dice", "interval", "notes")
        return {name: getattr(self, name) for name in derived} | self.model_dump(exclude={"key"})


def mean_interval(values: Sequence[float], groups: Sequence[Hashable]) -> tuple[float, float]:
    """A 95% t interval for the mean, from leaving out each of two or more groups in turn.

    A bootstrap is far too narrow for the handful of groups that a young study holds out.
    """
    from scipy.special import stdtrit

    members = defaultdict(list)
    for value, group in zip(values, groups, strict=True):
        members[group].append(value)
    sums, sizes = np.array([(sum(each), len(each)) for each in members.values()]).T
    mean = fmean(values)
    without = (sums.sum() - sums) / (sizes.sum() - sizes)
    error = np.sqrt((len(members) - 1) * np.mean((without - mean) ** 2))
    # Where one long video outweighs the rest, there are in effect fewer groups.
    freedom = max(sizes.sum() ** 2 / (sizes**2).sum() - 1, 1)
    reach = float(stdtrit(freedom, 0.975) * error)
    return max(mean - reach, -1.0), min(mean + reach, 1.0)
