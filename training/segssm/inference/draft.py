"""A model's answer for one image. Needs no torch, so the window can move the threshold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import PIL.Image

from segssm.inference.cleanup import Cleanup, bounding_box
from segssm.inference.strips import strips


@dataclass(frozen=True, eq=False)
class Draft:
    # One map per label, without the background, at the model's kept size and in the image's
    # orientation: (labels, h, w) for a photo and (slices, labels, h, w) for a scan.
    probabilities: np.ndarray
    labels: tuple[int, ...]
    # The shape of the image's own grid.
    shape: tuple[int, ...]
    cleanup: Cleanup = field(default_factory=Cleanup)

    @cached_property
    def mask(self) -> np.ndarray:
        """uint8 labels on the image's own grid."""
        return self.mask_at(0.5)

    def mask_at(self, threshold: float) -> np.ndarray:
        """The likeliest label wherever the labels together are likelier than `threshold`."""
        planes = self.probabilities.reshape(-1, *self.probabilities.shape[-3:])
        # Cleaning up at the maps' resolution costs the same for a photo of any size.
        coarse = np.stack([self._label(plane, threshold) for plane in planes])
        cleaned = self.cleanup.apply(coarse)
        mask = np.zeros((len(planes), *self.shape[-2:]), np.uint8)
        for plane, before, after, out in zip(planes, coarse, cleaned, mask, strict=True):
            if (box := bounding_box(after > 0, margin=2)) is not None:
                wanted = after == np.array(self.labels)[:, None, None]
                corrected = np.where(before == after, plane, wanted).astype(np.float32)
                for target, enlarged in _enlarge(corrected, box, out.shape):
                    out[target] = self._label(enlarged, threshold)
        return mask.reshape(self.shape)

    @cached_property
    def uncertainty_map(self) -> np.ndarray:
        """From 0 (sure) to 1 (a toss-up), at the resolution of `probabilities`."""
        likeliest = self.probabilities.max(-3).astype(np.float32)
        likeliest = np.maximum(likeliest, 1 - self.probabilities.sum(-3))
        return (2 * (1 - likeliest)).clip(0, 1)

    @cached_property
    def uncertainty(self) -> float:
        """1 − Dice as the model itself expects it, were its probabilities true."""
        foreground = self.probabilities.sum(-3, dtype=np.float32)
        drawn = foreground > 0.5
        overlap = self.probabilities.max(-3)[drawn].sum(dtype=np.float64)
        return float(1 - (2 * overlap + 1) / (drawn.sum() + foreground.sum(dtype=np.float64) + 1))

    def _label(self, plane: np.ndarray, threshold: float) -> np.ndarray:
        if len(self.labels) == 1:
            return (plane[0] > threshold) * np.uint8(self.labels[0])
        return np.array(self.labels, np.uint8)[plane.argmax(0)] * (plane.sum(0) > threshold)


def _enlarge(
    maps: np.ndarray, box: tuple[slice, ...], shape: tuple[int, ...]
) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
    """`maps` inside `box` as a bilinear resize to `shape` gives them: places and their strips."""
    height, width = maps.shape[1:]
    top, bottom = box[0].start * shape[0] // height, math.ceil(box[0].stop * shape[0] / height)
    left, right = box[1].start * shape[1] // width, math.ceil(box[1].stop * shape[1] / width)
    pictures = [PIL.Image.fromarray(each) for each in maps]
    for rows in strips(slice(top, bottom), right - left):
        source = (
            left * width / shape[1],
            rows.start * height / shape[0],
            right * width / shape[1],
            rows.stop * height / shape[0],
        )
        size = (right - left, rows.stop - rows.start)
        resized = [each.resize(size, PIL.Image.Resampling.BILINEAR, source) for each in pictures]
        yield (rows, slice(left, right)), np.array(resized)
