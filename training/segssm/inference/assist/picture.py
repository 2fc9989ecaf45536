"""A photo or a slice as SAM sees it: whole, or cropped round a small target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import PIL.Image
import PIL.ImageFilter

from segssm.inference.assist.prompts import SIDE, Box, Click
from segssm.inference.preprocessing import Preprocessing, resize_plane
from segssm.io.reading import SOFT_TISSUE_WINDOW

# Corrections are worked out on a grid with this longest side, whatever the photo's size.
GRID = 256
_SMALLEST_CROP = 256
# A crop is at least this many times as wide as its target.
_CONTEXT = 3
_KEPT_VIEWS = 6


class Picture:
    def __init__(self, plane: np.ndarray, window: tuple[float, float] = SOFT_TISSUE_WINDOW) -> None:
        self.plane = plane
        self.window = window
        self.whole = View(plane, window, Box(0, 0, *plane.shape[:2]))
        self._crops: list[View] = []

    def view_of(self, target: Box) -> View:
        """The view that suits `target`. An earlier crop is preferred, as it is embedded already."""
        rows, columns = self.whole.box.shape
        extent, side = max(target.shape), max(rows, columns)
        while side // 2 >= max(_CONTEXT * extent, _SMALLEST_CROP):
            side //= 2
        for crop in reversed(self._crops):
            if max(crop.box.shape) <= 2 * side and crop.frames(target, margin=extent // 3):
                return crop
        if side == max(rows, columns):
            return self.whole
        height, width = min(side, rows), min(side, columns)
        top = min(max((target.top + target.bottom - height) // 2, 0), rows - height)
        left = min(max((target.left + target.right - width) // 2, 0), columns - width)
        crop = View(self.plane, self.window, Box(top, left, top + height, left + width))
        self._crops = [*self._crops[1 - _KEPT_VIEWS :], crop]
        return crop


@dataclass(eq=False)
class View:
    """A part of a plane, with the ways from the plane's pixels to the grid and back."""

    plane: np.ndarray
    window: tuple[float, float]
    box: Box
    embedded: bool = False

    @cached_property
    def pixels(self) -> np.ndarray:
        part = self.plane[self.box.slices]
        return resize_plane(part, Preprocessing(size=(SIDE, SIDE), window=self.window))

    @cached_property
    def grid(self) -> tuple[int, int]:
        rows, columns = (max(1, round(n * GRID / max(self.box.shape))) for n in self.box.shape)
        return rows, columns

    @cached_property
    def colours(self) -> np.ndarray:
        """(3, rows, columns) on the grid, blurred past noise and hair."""
        small = PIL.Image.fromarray(self.pixels).resize(self.grid[::-1])
        blurred = np.asarray(small.filter(PIL.ImageFilter.GaussianBlur(2)))
        return np.moveaxis(blurred, -1, 0).astype(np.float32, order="C")

    def frames(self, target: Box, margin: int) -> bool:
        """Whether `target` lies inside, with a margin on each side where the plane has one."""
        wanted = target.widened(margin, self.plane.shape)
        corners = (wanted.top, wanted.left), (wanted.bottom - 1, wanted.right - 1)
        return all(self.box.holds(*corner) for corner in corners)

    def shrink(self, values: np.ndarray) -> np.ndarray:
        """An array of the plane's shape, sampled on the grid."""
        rows, columns = map(_nearest, self.grid, self.box.shape, strict=True)
        return values[self.box.slices][np.ix_(rows, columns)]

    def resample(self, values: np.ndarray) -> np.ndarray:
        """A map of the whole plane at any resolution, interpolated on the grid."""
        scale = np.divide(values.shape, self.plane.shape[:2])
        return resize(values, self.grid, np.multiply(self.box, np.tile(scale, 2)))

    def click_on_grid(self, click: Click) -> Click:
        offset = np.subtract(click[:2], self.box[:2]) + 0.5
        row, column = (offset * self.grid / self.box.shape).astype(int).tolist()
        return Click(row, column, click.include)

    def box_on_grid(self, box: Box) -> Box:
        first = self.click_on_grid(Click(box.top, box.left))
        last = self.click_on_grid(Click(box.bottom - 1, box.right - 1))
        return Box(first.row, first.column, last.row + 1, last.column + 1)

    def box_on_plane(self, box: Box) -> Box:
        corners = np.reshape(box, (2, 2)) * self.box.shape / self.grid + self.box[:2]
        return Box(
            *np.floor(corners[0]).astype(int).tolist(), *np.ceil(corners[1]).astype(int).tolist()
        )

    def enlarge(self, values: np.ndarray, target: Box) -> np.ndarray:
        """A map on the grid, at the pixels of the plane in `target`. Bytes stay bytes."""
        corners = np.reshape(target, (2, 2)) - self.box[:2]
        return resize(values, target.shape, (corners * self.grid / self.box.shape).ravel())


def resize(
    values: np.ndarray, shape: tuple[int, ...], part: np.ndarray | None = None
) -> np.ndarray:
    """`part` is the top, left, bottom and right of what to take, in fractions of a pixel."""
    top, left, bottom, right = (
        (0, 0, *values.shape) if part is None else np.minimum(part, np.tile(values.shape, 2))
    )
    if values.dtype == bool:
        rows, columns = _nearest(shape[0], bottom, top), _nearest(shape[1], right, left)
        return values[rows[0] : rows[-1] + 1].take(columns, 1)[rows - rows[0]]
    picture = PIL.Image.fromarray(values if values.dtype == np.uint8 else values.astype(np.float32))
    source = left, top, right, bottom
    return np.asarray(picture.resize((shape[1], shape[0]), PIL.Image.Resampling.BILINEAR, source))


def _nearest(count: int, end: float, start: float = 0) -> np.ndarray:
    return (start + (np.arange(count) + 0.5) * (end - start) / count).astype(int)
