"""From an image's pixels to a network's input, for training and prediction alike.

`resize_plane` gives 8-bit pixels, which training keeps and augments; `normalise` scales a batch.
"""

from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
import PIL.Image
from pydantic import Field, model_validator

from segssm.errors import InputError
from segssm.inference.strips import strips
from segssm.networks.settings import SIZE_MULTIPLE
from segssm.schema import Schema

if TYPE_CHECKING:
    from collections.abc import Sequence

    from torch import Tensor

    from segssm.io.image import Image

Side = Annotated[int, Field(ge=SIZE_MULTIPLE, le=2048, multiple_of=SIZE_MULTIPLE)]

IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_STD = (58.395, 57.12, 57.375)


class Preprocessing(Schema):
    # Rows and columns of the network's input.
    size: tuple[Side, Side] = (256, 256)
    # Above 1, this much more detail is kept, and the network takes a closer look at its find.
    zoom: int = Field(default=1, ge=1, le=4)
    # "stretch": each image to 0…255 by its own range. "imagenet": by ImageNet's mean and spread.
    scaling: Literal["stretch", "imagenet"] = "imagenet"
    # The Hounsfield units shown as black and white. Only models with a window accept scans.
    window: tuple[float, float] | None = None
    # Where a scan's rows and columns run for the network. "PL" is the radiological view.
    slice_axes: Literal["PL", "PR", "AL", "AR", "LP", "LA", "RP", "RA"] = "PL"

    @model_validator(mode="after")
    def _window_rises(self) -> Self:
        if self.window and self.window[0] >= self.window[1]:
            raise ValueError(f"the window must run from low to high, not {self.window}")
        return self

    @property
    def kept_size(self) -> tuple[int, int]:
        """Rows and columns of resized images, and of the probabilities found for them."""
        return self.zoom * self.size[0], self.zoom * self.size[1]


def resize_image(
    image: Image, preprocessing: Preprocessing, slices: Sequence[int] | None = None
) -> np.ndarray:
    """A photo, or a scan's axial `slices` (by default all), as (planes, rows, columns, 3) uint8."""
    if not image.is_volume:
        return resize_plane(image.pixels, preprocessing)[None]
    name = image.path or "The image"
    if preprocessing.window is None:
        raise InputError(f"{name}: this is a scan, but the model was trained on photos.")
    planes = to_slice_axes(image.pixels, preprocessing.slice_axes)
    chosen = range(len(planes)) if slices is None else slices
    if not len(chosen) or not all(0 <= index < len(planes) for index in chosen):
        raise InputError(f"{name}: choose slices from 0 to {len(planes) - 1}, not {list(chosen)}.")
    return np.stack([resize_plane(planes[index], preprocessing) for index in chosen])


def resize_plane(
    plane: np.ndarray, preprocessing: Preprocessing, size: tuple[int, int] | None = None
) -> np.ndarray:
    """A photo (H, W, 3) or a slice in HU (H, W) as (rows, columns, 3) uint8."""
    if plane.ndim == 2:
        assert preprocessing.window is not None
        low, high = preprocessing.window
        grey = (np.nan_to_num(plane.astype(np.float32), nan=low) - low) * (255 / (high - low))
        plane = grey.clip(0, 255).round().astype(np.uint8)
    rows, columns = size or preprocessing.kept_size
    # Pillow itself resizes across and then down, so this gives the very same pixels.
    parts = [plane[each] for each in strips(slice(0, len(plane)), plane.shape[1])]
    narrow = np.concatenate([_resized(part, len(part), columns) for part in parts])
    return np.array(_resized(narrow, rows, columns).convert("RGB"))


def _resized(pixels: np.ndarray, rows: int, columns: int) -> PIL.Image.Image:
    return PIL.Image.fromarray(pixels).resize((columns, rows), PIL.Image.Resampling.BILINEAR)


def normalise(batch: Tensor, preprocessing: Preprocessing) -> Tensor:
    """Scale (batch, 3, H, W) with values in 0…255 as the network expects."""
    batch = batch.float()
    if preprocessing.scaling == "stretch":
        low, high = batch.amin((1, 2, 3), keepdim=True), batch.amax((1, 2, 3), keepdim=True)
        return (batch - low) * (255 / (high - low).clamp(min=1e-6))
    mean, spread = batch.new_tensor([IMAGENET_MEAN, IMAGENET_STD])[..., None, None]
    return (batch - mean) / spread


def to_slice_axes(slices: np.ndarray, axes: str) -> np.ndarray:
    """View axial slices (..., Posterior, Left) with rows and columns running to `axes`."""
    slices = _flip_to(slices, axes)
    return slices.swapaxes(-1, -2) if axes[0] in "LR" else slices


def from_slice_axes(slices: np.ndarray, axes: str) -> np.ndarray:
    """The inverse of `to_slice_axes`."""
    return _flip_to(slices.swapaxes(-1, -2) if axes[0] in "LR" else slices, axes)


def _flip_to(slices: np.ndarray, axes: str) -> np.ndarray:
    return slices[..., :: -1 if "A" in axes else 1, :: -1 if "R" in axes else 1]
