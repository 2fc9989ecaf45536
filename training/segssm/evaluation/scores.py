"""The scores of single cases, and of many together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from segssm.evaluation.bootstrap import bootstrap_interval
from segssm.evaluation.metrics import Counts, average, class_scores, count_labels, overlap_scores
from segssm.evaluation.surfaces import surface_scores
from segssm.io import Case, Image

Scores = dict[str, float | None]
TITLES = {
    "dice": "Dice",
    "iou": "IoU",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "miou": "mIoU",
    "pixel_accuracy": "Pixel accuracy",
    "hd95": "HD95",
    "surface_dice": "Surface Dice",
}
DEFAULT_TOLERANCE = 2.0
FEW_GROUPS = 10


@dataclass
class CaseScore:
    case: Case
    # Means over the classes that either mask holds.
    scores: Scores
    # Only the classes that either mask holds.
    classes: dict[int, Scores]
    counts: dict[int, Counts]
    # Of distances: "mm" for scans and "px" for photos.
    unit: str
    counts_at_network_size: dict[int, Counts] | None = None
    # Whether the model or an ancestor learnt from this image, or from its patient or video.
    seen: bool = False
    # Set where there was no usable prediction, so that an empty mask was scored.
    problem: str | None = None

    @property
    def both_empty(self) -> bool:
        return not self.classes

    @property
    def one_empty(self) -> bool:
        """Whether some class is in only one of the masks."""
        return any(
            (each.true_positive + each.false_positive == 0)
            != (each.true_positive + each.false_negative == 0)
            for label, each in self.counts.items()
            if label
        )


def trusted_part(mask: np.ndarray, case: Case) -> np.ndarray:
    return mask if case.slices is None or mask.ndim == 2 else mask[list(case.slices)]


def score_case(
    case: Case,
    image: Image,
    predicted: np.ndarray,
    truth: np.ndarray,
    labels: Sequence[int],
    tolerance: float = DEFAULT_TOLERANCE,
) -> CaseScore:
    """Score at the image's own resolution: a scan in 3D, and only in its trusted slices."""
    counts = count_labels(trusted_part(predicted, case), trusted_part(truth, case), labels)
    in_mm = image.spacing if image.is_volume else None
    spacing = in_mm or (1.0,) * truth.ndim
    partial = case.slices is not None and truth.ndim == 3
    trusted = np.isin(np.arange(len(truth)), case.slices or ()) if partial else None
    surfaces = {
        label: surface_scores(predicted == label, truth == label, spacing, tolerance, trusted)
        for label in labels
        if not counts[label].is_empty
    }
    distances = average(list(surfaces.values())) or {"hd95": None, "surface_dice": 1.0}
    classes = {label: class_scores(counts[label]) | each for label, each in surfaces.items()}
    unit = "mm" if in_mm else "px"
    return CaseScore(case, overlap_scores(counts) | distances, classes, counts, unit)


@dataclass
class Evaluation:
    # What was scored: a model's name, or a folder's.
    subject: str
    dataset: str
    classes: dict[int, str]
    tolerance: float
    cases: list[CaseScore] = field(default_factory=list)
    # One line for each bad or missing file.
    problems: list[str] = field(default_factory=list)
    # What a reader must know to judge the scores.
    notes: list[str] = field(default_factory=list)
    flips: bool = False

    def summary(self) -> dict[str, Any]:
        """Everything, ready for JSON. A score that is not defined is None."""
        units = {each.unit for each in self.cases}
        # Millimetres and pixels have no common mean.
        blank: Scores = {"hd95": None, "surface_dice": None} if len(units) > 1 else {}
        small = [c.counts_at_network_size for c in self.cases if c.counts_at_network_size]
        return {
            "subject": self.subject,
            "dataset": self.dataset,
            "flips": self.flips,
            "distance_unit": units.pop() if len(units) == 1 else None,
            "tolerance": self.tolerance,
            "count": {
                "cases": len(self.cases),
                "groups": len({_group(each) for each in self.cases}),
                "both_empty": sum(each.both_empty for each in self.cases),
                "one_empty": sum(each.one_empty for each in self.cases),
                "seen": sum(each.seen for each in self.cases),
            },
            **_mean_and_interval([(each, each.scores | blank) for each in self.cases]),
            "pooled": overlap_scores(_pool([each.counts for each in self.cases])),
            "pooled_at_network_size": overlap_scores(_pool(small)) if small else None,
            "classes": {label: self._class_summary(label, blank) for label in self.classes},
            "notes": self.notes + self._caveats(),
            "problems": self.problems,
            "cases": [_case_summary(each) for each in self.cases],
        }

    def _class_summary(self, label: int, blank: Scores) -> dict[str, Any]:
        held = [(each, each.classes[label] | blank) for each in self.cases if label in each.classes]
        pooled = sum((each.counts[label] for each in self.cases), Counts())
        return {
            "name": self.classes[label],
            "cases": len(held),
            **_mean_and_interval(held),
            "pooled": class_scores(pooled) if held else {},
        }

    def _caveats(self) -> list[str]:
        cases, caveats = self.cases, []
        for count, text in (
            (
                sum(each.seen for each in cases),
                "were used to train or stop this model or an ancestor, or share a patient or "
                "video with one that was. The scores flatter it.",
            ),
            (sum(bool(each.problem) for each in cases), "lack a prediction, and count as empty."),
            (sum(each.both_empty for each in cases), "are empty in both masks, and have Dice 1."),
            (
                sum(each.one_empty for each in cases),
                "have a class in only one mask. Its HD95 is taken as the image's diagonal.",
            ),
            (
                sum(not each.case.group for each in cases),
                "name no patient or video. The intervals take them to be independent.",
            ),
        ):
            caveats += [f"{count} of {len(cases)} cases {text}"] if count else []
        if 1 < (groups := len({_group(each) for each in cases})) < FEW_GROUPS:
            caveats.append(f"With only {groups} groups, the intervals are probably too narrow.")
        if len({each.unit for each in cases}) > 1:
            caveats.append("Photos and scans are mixed, so distances are given only case by case.")
        return caveats


def _group(score: CaseScore) -> tuple[str, str]:
    return ("group", score.case.group) if score.case.group else ("case", score.case.name)


def _mean_and_interval(rows: list[tuple[CaseScore, Scores]]) -> dict[str, Any]:
    groups, mean = [_group(case) for case, _ in rows], average([scores for _, scores in rows])
    return {
        "mean": mean,
        "interval": {
            name: bootstrap_interval([scores[name] for _, scores in rows], groups) for name in mean
        },
    }


def _pool(counts: list[dict[int, Counts]]) -> dict[int, Counts]:
    return {label: sum((each[label] for each in counts), Counts()) for label in counts[0]}


def _case_summary(score: CaseScore) -> dict[str, Any]:
    return {
        "name": score.case.name,
        "group": score.case.group,
        **score.scores,
        "classes": score.classes,
        "both_empty": score.both_empty,
        "seen": score.seen,
        "problem": score.problem,
    }


def shown(name: str, value: float | None) -> str:
    """A score as tables print it."""
    return "–" if value is None else f"{value:.2f}" if name == "hd95" else f"{value:.4f}"
