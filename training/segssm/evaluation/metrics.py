"""Overlap between a predicted mask and the true one. Needs no torch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np


@dataclass(frozen=True)
class Counts:
    """One class's pixels, sorted by what was predicted and what is true. They add up to pool."""

    true_positive: int = 0
    false_positive: int = 0
    false_negative: int = 0
    true_negative: int = 0

    @classmethod
    def of(cls, predicted: np.ndarray, truth: np.ndarray) -> Counts:
        """Count two boolean regions."""
        if predicted.shape != truth.shape:
            raise ValueError(f"masks of shapes {predicted.shape} and {truth.shape} do not compare")
        both = int(np.count_nonzero(predicted & truth))
        drawn, real = int(np.count_nonzero(predicted)), int(np.count_nonzero(truth))
        return cls(both, drawn - both, real - both, truth.size - drawn - real + both)

    def __add__(self, other: Counts) -> Counts:
        return Counts(
            self.true_positive + other.true_positive,
            self.false_positive + other.false_positive,
            self.false_negative + other.false_negative,
            self.true_negative + other.true_negative,
        )

    @property
    def wrong(self) -> int:
        return self.false_positive + self.false_negative

    @property
    def total(self) -> int:
        return self.true_positive + self.true_negative + self.wrong

    @property
    def is_empty(self) -> bool:
        """Whether the class is in neither mask."""
        return self.true_positive + self.wrong == 0

    @property
    def dice(self) -> float:
        return _agreement(2 * self.true_positive, self.wrong)

    @property
    def iou(self) -> float:
        return _agreement(self.true_positive, self.wrong)

    @property
    def sensitivity(self) -> float | None:
        """None where there was nothing to find."""
        real = self.true_positive + self.false_negative
        return self.true_positive / real if real else None

    @property
    def specificity(self) -> float | None:
        rest = self.true_negative + self.false_positive
        return self.true_negative / rest if rest else None

    @property
    def accuracy(self) -> float:
        return _agreement(self.true_positive + self.true_negative, self.wrong)


def dice(predicted: np.ndarray, truth: np.ndarray, labels: Iterable[int]) -> float:
    """The mean Dice of those `labels` that either mask holds; 1 if neither holds any."""
    counts = [Counts.of(predicted == label, truth == label) for label in labels]
    return fmean([each.dice for each in counts if not each.is_empty] or [1.0])


def count_labels(
    predicted: np.ndarray, truth: np.ndarray, labels: Sequence[int]
) -> dict[int, Counts]:
    """The counts of each label, and under 0 those of all other pixels: the background."""
    counts = {}
    rest_predicted, rest_truth = np.ones(predicted.shape, bool), np.ones(truth.shape, bool)
    for label in labels:
        drawn, real = predicted == label, truth == label
        counts[label] = Counts.of(drawn, real)
        rest_predicted ^= drawn
        rest_truth ^= real
    return {0: Counts.of(rest_predicted, rest_truth), **counts}


def class_scores(counts: Counts) -> dict[str, float | None]:
    names = ("dice", "iou", "sensitivity", "specificity", "accuracy")
    return {name: getattr(counts, name) for name in names}


def overlap_scores(counts: dict[int, Counts]) -> dict[str, float | None]:
    """Scores for `count_labels`' result, averaged over the classes that either mask holds.

    Classes absent from both would each add a perfect score, and flatter a many-class model.
    """
    classes = [each for label, each in counts.items() if label]
    held = [each for each in classes if not each.is_empty] or classes
    return {
        **average([class_scores(each) for each in held]),
        "miou": fmean(each.iou for each in counts.values() if not each.is_empty),
        "pixel_accuracy": sum(each.true_positive for each in counts.values()) / counts[0].total,
    }


def average(rows: Sequence[dict[str, float | None]]) -> dict[str, float | None]:
    """The mean of each score over the rows in which it is defined."""
    means: dict[str, float | None] = {}
    for name in rows[0] if rows else ():
        values = [value for row in rows if (value := row[name]) is not None]
        means[name] = fmean(values) if values else None
    return means


def _agreement(right: int, wrong: int) -> float:
    return right / (right + wrong) if right + wrong else 1.0
