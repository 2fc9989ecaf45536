"""Scoring a model, or a folder of predicted masks, on labelled cases."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import PIL.Image

from segssm.ahead import map_ahead
from segssm.errors import InputError, InputWarning
from segssm.evaluation.matching import Matching, match_classes
from segssm.evaluation.measurements import labels_of
from segssm.evaluation.metrics import count_labels
from segssm.evaluation.overlays import Gallery
from segssm.evaluation.predictions import FolderPredictions, ModelPredictions, Sample
from segssm.evaluation.scores import (
    DEFAULT_TOLERANCE,
    CaseScore,
    Evaluation,
    score_case,
    trusted_part,
)
from segssm.io import Case, Dataset, read_image, read_mask

Predictions = ModelPredictions | FolderPredictions


def evaluate(
    dataset: Dataset,
    predictions: Predictions,
    *,
    labels: Mapping[int, int] | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    gallery: Gallery | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Score every case. Bad files do not stop it, and are named in the result's `problems`.

    Args:
        labels: From true labels to predicted ones, instead of matching them by name or number.
        tolerance: How near counts as a hit for surface Dice: mm in scans and pixels in photos.
        gallery: Collects pictures of the best and worst cases.
    """
    if not 0 <= tolerance < math.inf:
        raise InputError(f"The tolerance must be zero or more, not {tolerance}")
    matching = _match(dataset, predictions, labels)
    result = Evaluation(predictions.name, dataset.name, matching.classes, tolerance)
    result.notes += matching.notes
    result.problems += [
        f"{path}: not scored, for want of its image or mask" for path in dataset.unpaired
    ]
    if isinstance(predictions, ModelPredictions):
        result.flips = predictions.flips
        if not predictions.model.card.lineage.known:
            result.notes.append("Nothing records what this model learnt from: maybe these cases.")

    def read(case: Case) -> Sample:
        assert case.mask is not None
        image = read_image(case.image, series=case.series)
        sample = Sample(case, image, matching.translate(read_mask(case.mask, like=image)))
        predictions.prepare(sample)
        return sample

    def readable() -> Iterator[Sample]:
        for future in map_ahead(read, dataset.cases):
            try:
                yield future.result()
            except InputError as error:
                result.problems.append(f"{error} (not scored)")

    for sample in predictions.complete(readable()):
        score = _score(sample, list(matching.classes), tolerance)
        result.cases.append(score)
        result.problems += [f"{sample.problem} (scored as empty)"] if sample.problem else []
        if gallery:
            gallery.offer(score, sample)
        if progress:
            progress(len(result.cases), len(dataset.cases))
    if not result.cases:
        raise InputError(
            f"No case of {dataset.name} could be scored. {''.join(result.problems[-1:])}"
        )
    return result


def _match(
    dataset: Dataset, predictions: Predictions, chosen: Mapping[int, int] | None
) -> Matching:
    truth = dataset.classes or _labels_in(case.mask for case in dataset.cases if case.mask)
    if isinstance(predictions, ModelPredictions):
        return match_classes(truth, predictions.model.card.classes, chosen=chosen, complete=True)
    predicted = {} if chosen else _labels_in(paths[0] for paths in predictions.files.values())
    return match_classes(truth, predicted, chosen=chosen, complete=False)


def _labels_in(masks: Iterable[Path]) -> dict[int, str]:
    labels: set[int] = set()
    # What is wrong with a file is reported once, when its case is scored.
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        for future in map_ahead(lambda path: labels_of(read_mask(path)), masks):
            with suppress(InputError):
                labels.update(future.result())
    return dict.fromkeys(sorted(labels), "")


def _score(sample: Sample, labels: list[int], tolerance: float) -> CaseScore:
    assert sample.predicted is not None
    case = sample.case
    score = score_case(case, sample.image, sample.predicted, sample.truth, labels, tolerance)
    score.seen, score.problem = sample.seen, sample.problem
    if sample.predicted_at_network_size is not None:
        predicted = trusted_part(sample.predicted_at_network_size, case)
        truth = _resize_labels(trusted_part(sample.truth, case), predicted.shape)
        score.counts_at_network_size = count_labels(predicted, truth, labels)
    return score


def _resize_labels(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """As the H-vmunet paper resizes true masks: bilinearly in 8 bits, then cut at a half."""
    if mask.ndim == 3:
        return np.stack([_resize_labels(plane, shape[1:]) for plane in mask])
    resized = np.zeros(shape, np.uint8)
    for label in labels_of(mask):
        region = PIL.Image.fromarray((mask == label) * np.uint8(255))
        share = region.resize((shape[1], shape[0]), PIL.Image.Resampling.BILINEAR)
        resized[np.asarray(share) > 127] = label
    return resized
