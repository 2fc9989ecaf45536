"""Pictures of the best and worst cases, with the true and predicted outlines."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import PIL.Image

from segssm.evaluation.predictions import Sample
from segssm.evaluation.scores import CaseScore
from segssm.inference.preprocessing import Preprocessing, resize_plane
from segssm.io import Image
from segssm.io.reading import SOFT_TISSUE_WINDOW

LONGEST_SIDE = 480
# Apart from each other, also for the colour-blind, and from skin and mucosa.
TRUE_COLOUR, PREDICTED_COLOUR = (255, 234, 0), (0, 176, 255)


@dataclass(frozen=True)
class Overlay:
    score: CaseScore
    # A JPEG as a data URL.
    picture: str
    # The slice shown, for a scan.
    slice: int | None


class Gallery:
    """Keeps the extremes while cases stream by, and draws only those that may be among them."""

    def __init__(self, size: int = 6) -> None:
        self._size = size
        self._kept: list[Overlay] = []

    def offer(self, score: CaseScore, sample: Sample) -> None:
        kept, size = self._kept, self._size
        # Two empty masks agree perfectly, but there is nothing to see.
        if score.both_empty:
            return
        if len(kept) == 2 * size and _dice(kept[size - 1].score) <= _dice(score) <= _dice(
            kept[size].score
        ):
            return
        kept.append(_overlay(score, sample))
        kept.sort(key=lambda each: _dice(each.score))
        if len(kept) > 2 * size:
            del kept[size]

    @property
    def worst(self) -> list[Overlay]:
        return self._kept[: (len(self._kept) + 1) // 2]

    @property
    def best(self) -> list[Overlay]:
        return self._kept[len(self.worst) :][::-1]


def _dice(score: CaseScore) -> float:
    return score.scores["dice"] or 0.0


def _overlay(score: CaseScore, sample: Sample) -> Overlay:
    assert sample.predicted is not None
    truth, index = sample.truth, None
    predicted = sample.predicted * np.isin(sample.predicted, list(score.classes), kind="sort")
    if sample.image.is_volume:
        index = telling_slice(predicted, truth, sample.case.slices or range(len(truth)))
    # The true outline is the wider, so that it still shows where the two coincide.
    layers = (truth, TRUE_COLOUR, 2), (predicted, PREDICTED_COLOUR, 1)
    picture = draw_outlines(sample.image, layers, index, LONGEST_SIDE)
    stream = io.BytesIO()
    PIL.Image.fromarray(picture).save(stream, "JPEG", quality=88, subsampling=0)
    encoded = base64.b64encode(stream.getvalue()).decode()
    return Overlay(score, f"data:image/jpeg;base64,{encoded}", index)


def draw_outlines(
    image: Image,
    layers: Iterable[tuple[np.ndarray, tuple[int, int, int], int]],
    index: int | None,
    longest_side: int,
) -> np.ndarray:
    """A photo, or slice `index` of a scan, under masks' outlines of a colour and a width."""
    plane = slice(None) if index is None else index
    extent = np.multiply(image.shape[-2:], (image.spacing or (1, 1))[-2:])
    rows, columns = (max(1, round(side * longest_side / extent.max())) for side in extent)
    window = Preprocessing(window=SOFT_TISSUE_WINDOW)
    picture = resize_plane(image.pixels[plane], window, (rows, columns))
    for mask, colour, width in layers:
        labels = PIL.Image.fromarray(mask[plane])
        resized = labels.resize((columns, rows), PIL.Image.Resampling.NEAREST)
        picture[_outline(np.asarray(resized), width)] = colour
    return picture


def telling_slice(predicted: np.ndarray, truth: np.ndarray, slices: Sequence[int]) -> int:
    """Where the masks differ most or, if they do not, hold most."""
    return max(
        slices,
        key=lambda i: (np.count_nonzero(predicted[i] != truth[i]), np.count_nonzero(truth[i])),
    )


def _outline(labels: np.ndarray, width: int) -> np.ndarray:
    from scipy import ndimage

    size = 2 * width + 1
    return ndimage.maximum_filter(labels, size) != ndimage.minimum_filter(
        labels, size, mode="constant"
    )
