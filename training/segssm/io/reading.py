"""Images and masks from files of any supported format."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image

from segssm.errors import InputError
from segssm.io.formats import blaming, format_of
from segssm.io.geometry import as_hounsfield, place_on
from segssm.io.image import Image, Storage
from segssm.io.labels import picture_labels, volume_labels
from segssm.io.limits import size_text
from segssm.io.photo import photo_pixels
from segssm.io.raster import read_raster

SOFT_TISSUE_WINDOW = (-160, 240)


def read_image(path: str | Path, *, series: str | None = None) -> Image:
    """An upright photo, or a scan in HU with axes to Superior, Posterior, Left."""
    path = Path(path)
    with blaming(path):
        if format_of(path) == "photo":
            raster = read_raster(path)
            return Image(photo_pixels(raster), path, storage=Storage(raster.orientation))
        return as_hounsfield(_read_volume(path))


def read_mask(path: str | Path, like: Image | None = None) -> np.ndarray:
    """Labels as uint8: upright, and on the grid of `like` if that is given."""
    path = Path(path)
    with blaming(path):
        if format_of(path) == "photo":
            labels = picture_labels(read_raster(path))
            if like and labels.shape != like.shape:
                raise InputError(f"it is {size_text(labels.shape)}, unlike {like.path}")
        else:
            volume = _read_volume(path)
            volume = replace(volume, pixels=volume_labels(volume.pixels))
            labels = place_on(volume, like) if like else volume.pixels
        return np.require(labels, np.uint8, "CW")


def read_thumbnail(path: str | Path, size: int = 128, *, series: str | None = None) -> np.ndarray:
    """(H, W, 3) uint8 within `size` pixels a side. A scan shows its middle slice."""
    path = Path(path)
    with blaming(path):
        picture = PIL.Image.fromarray(photo_pixels(read_raster(path, at_least=size)))
        picture.thumbnail((size, size))
        return np.array(picture)


def _read_volume(path: Path) -> Image:
    from segssm.io.nifti import read_nifti

    return read_nifti(path)
