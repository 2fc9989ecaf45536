"""Images and masks from files of any supported format.

The libraries for scans are slow to import, so each loads when a file first needs it.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import PIL.Image

from segssm.errors import InputError
from segssm.io.formats import blaming, format_of, warn
from segssm.io.geometry import as_hounsfield, place_on
from segssm.io.image import Image, Storage
from segssm.io.labels import picture_labels, volume_labels
from segssm.io.limits import size_text
from segssm.io.pairing import is_our_mask
from segssm.io.photo import photo_pixels
from segssm.io.raster import read_raster, turn_upright
from segssm.io.walking import dicom_files

if TYPE_CHECKING:
    from segssm.io.dicom_headers import Series

SOFT_TISSUE_WINDOW = (-160, 240)


def read_image(path: str | Path, *, series: str | None = None) -> Image:
    """An upright photo, or a scan in HU with axes to Superior, Posterior, Left.

    `series` chooses, by UID or number, among the series in a DICOM folder.
    """
    path = Path(path)
    with blaming(path):
        image = _read_unpacked(path, series)
        return as_hounsfield(image) if image.is_volume else image


def read_mask(path: str | Path, like: Image | None = None) -> np.ndarray:
    """Labels as uint8: upright, and on the grid of `like` if that is given."""
    path = Path(path)
    with blaming(path):
        is_picture = format_of(path) == "photo"
        if like is not None and like.is_volume == is_picture:
            ours, theirs = ("picture", "scan") if is_picture else ("volume", "photo")
            raise InputError(f"it is a {ours}, but {like.path or 'its image'} is a {theirs}")
        if is_picture:
            labels = _read_picture_mask(path, like)
        else:
            volume = read_label_volume(path, like)
            labels = place_on(volume, like) if like else volume.pixels
        return np.require(labels, np.uint8, ["C", "W"])


def read_label_volume(path: Path, like: Image | None = None) -> Image:
    """A scan's mask on its own grid, with its own geometry."""
    with blaming(path):
        if format_of(path) == "dicom":
            from segssm.io.dicom_seg import read_segmentation

            return read_segmentation(path, like)
        volume = _read_unpacked(path, None)
        return replace(volume, pixels=volume_labels(volume.pixels))


def read_thumbnail(path: str | Path, size: int = 128, *, series: str | None = None) -> np.ndarray:
    """(H, W, 3) uint8 within `size` pixels a side. A scan shows its middle slice."""
    path = Path(path)
    with blaming(path):
        image = _read_unpacked(path, series, at_least=size)
        pixels = image.pixels
        if image.is_volume:
            middle = np.nan_to_num(pixels[len(pixels) // 2])
            pixels = np.interp(middle, SOFT_TISSUE_WINDOW, (0, 255)).astype(np.uint8)
        picture = PIL.Image.fromarray(pixels)
        picture.thumbnail((size, size))
        return np.array(picture.convert("RGB"))


def list_series(folder: str | Path) -> list[Series]:
    """The DICOM series in and below a folder, longest first, for a person to choose from."""
    from segssm.io.dicom_headers import read_header, series_among

    with blaming(Path(folder)):
        found = series_among(map(read_header, dicom_files(Path(folder), deep=True)))
    return sorted(found, key=lambda series: -series.slices)


def _read_unpacked(path: Path, series: str | None, at_least: int | None = None) -> Image:
    """Given `at_least`, just enough is read for a preview of that size."""
    match format_of(path):
        case "nifti":
            from segssm.io.nifti import read_nifti

            return read_nifti(path)
        case "nrrd":
            from segssm.io.nrrd_files import read_nrrd

            return read_nrrd(path)
        case "dicom":
            from segssm.io.dicom import read_dicom

            return read_dicom(path, series, middle_only=at_least is not None)
    raster = read_raster(path, at_least=at_least)
    return Image(photo_pixels(raster), path, storage=Storage(raster.orientation))


def _read_picture_mask(path: Path, like: Image | None) -> np.ndarray:
    raster = read_raster(path)
    labels = picture_labels(raster)
    if like is None:
        return labels
    orientation = like.storage.orientation
    # Many tools ignore EXIF, and then draw on the photo as it is stored.
    if orientation != 1 and raster.orientation == 1:
        turned = turn_upright(labels, orientation)
        if turned.shape == like.shape != labels.shape:
            warn(path, f"it was drawn on {like.path} as stored, so it is turned upright with it")
            return turned
        if turned.shape == like.shape and not (is_our_mask(path) or (turned == labels).all()):
            warn(path, f"it is taken to be drawn on {like.path} upright, not as stored: check it")
    if labels.shape != like.shape:
        raise InputError(
            f"it is {size_text(labels.shape[::-1])} pixels, but {like.path or 'its photo'} is "
            f"{size_text(like.shape[::-1])}"
        )
    return labels
