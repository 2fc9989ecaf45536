"""Cases decoded once, at the size that the model keeps, and kept on disk. Needs no torch."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image

from segssm.inference.preprocessing import Preprocessing, resize_image, to_slice_axes
from segssm.io import Case, read_image, read_mask
from segssm.io.fingerprint import image_fingerprint

# A sample is (5, rows, columns) uint8: the picture, the nearest label, and how much of the
# pixel any label covers.
PICTURE, LABEL, COVERAGE = slice(0, 3), 3, 4
SKETCH_SIDE = 16


@dataclass(frozen=True, eq=False)
class Summary:
    """What the checks and the split need to know of a case, in about a kilobyte."""

    fingerprint: str
    # Changes when the image, the mask or the choice of slices does.
    digest: str
    is_volume: bool
    labels: frozenset[int]
    # Per sample, whether it holds any label.
    occupied: np.ndarray
    # The middle sample's picture and coverage, as (4, SKETCH_SIDE, SKETCH_SIDE) uint8.
    sketch: np.ndarray
    # The share of that sample's outermost pixels that are labelled.
    rim: float


def decode_case(
    case: Case, preprocessing: Preprocessing, relabel: dict[int, int] | None
) -> tuple[Summary, np.ndarray]:
    """A case's summary and its samples: one for a photo, one per trusted slice for a scan."""
    assert case.mask is not None
    image = read_image(case.image, series=case.series)
    mask = read_mask(case.mask, like=image)
    pictures = resize_image(image, preprocessing, case.slices)
    masks = to_slice_axes(mask, preprocessing.slice_axes) if image.is_volume else mask[None]
    table = None if relabel is None else [relabel.get(label, 0) for label in range(256)]
    samples, labels = [], set()
    for picture, index in zip(pictures, case.slices or range(len(masks)), strict=True):
        drawn = PIL.Image.fromarray(np.ascontiguousarray(masks[index]))
        drawn = drawn if table is None else drawn.point(table)
        labels |= {label for label, count in enumerate(drawn.histogram()) if label and count}
        samples.append(_sample(picture, drawn))
    stack = np.stack(samples)
    return _summarise(stack, image_fingerprint(image), image.is_volume, labels), stack


def _sample(picture: np.ndarray, mask: PIL.Image.Image) -> np.ndarray:
    size = picture.shape[1], picture.shape[0]
    label = mask.resize(size, PIL.Image.Resampling.NEAREST)
    coverage = mask.point([0] + [255] * 255).resize(size, PIL.Image.Resampling.BILINEAR)
    return np.stack([*picture.transpose(2, 0, 1), np.asarray(label), np.asarray(coverage)])


def _summarise(samples: np.ndarray, fingerprint: str, is_volume: bool, labels: set[int]) -> Summary:
    middle = samples[len(samples) // 2]
    cells = middle.reshape(
        len(middle), SKETCH_SIDE, -1, SKETCH_SIDE, middle.shape[2] // SKETCH_SIDE
    )
    sketch = np.delete(cells.mean((2, 4)), LABEL, 0).round().astype(np.uint8)
    drawn = middle[LABEL] > 0
    rim = np.concatenate([drawn[0], drawn[-1], drawn[:, 0], drawn[:, -1]]).mean()
    digest = hashlib.sha256(fingerprint.encode() + samples[:, LABEL].tobytes()).hexdigest()[:16]
    occupied = samples[:, COVERAGE].max((1, 2)) > 0
    return Summary(fingerprint, digest, is_volume, frozenset(labels), occupied, sketch, float(rim))


class SampleStore:
    """Samples in a nameless file, which takes no memory and leaves no pixels behind a crash."""

    def __init__(self, size: tuple[int, int], folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._shape = (5, *size)
        self._count = 0

    def append(self, samples: np.ndarray) -> range:
        """Store `samples` and return their indices."""
        self._file.seek(0, 2)
        self._file.write(samples.tobytes())
        self._count += len(samples)
        return range(self._count - len(samples), self._count)

    def read(self, indices: np.ndarray | range) -> np.ndarray:
        batch = np.empty((len(indices), *self._shape), np.uint8)
        for sample, index in zip(batch, indices, strict=True):
            self._file.seek(int(index) * sample.nbytes)
            self._file.readinto(sample.data.cast("B"))
        return batch

    def close(self) -> None:
        self._file.close()
