"""Masks to files that line up with their images in other tools."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from PIL.PngImagePlugin import PngInfo

from segssm.errors import InputError
from segssm.io.atomic import atomic_write
from segssm.io.formats import MASK_MARK, NIFTI_SUFFIXES, blaming, split_suffix
from segssm.io.image import Image
from segssm.io.limits import size_text
from segssm.io.pairing import is_our_mask
from segssm.io.palette import label_colour
from segssm.io.reading import read_mask, read_thumbnail

PHOTO_MASK_SUFFIXES = (".png", ".tif", ".tiff")
SCAN_MASK_SUFFIXES = (*NIFTI_SUFFIXES, ".nrrd", ".dcm")
_PALETTE = np.array([label_colour(label) for label in range(256)], np.uint8)


def write_mask(
    path: str | Path,
    mask: np.ndarray,
    *,
    like: Image | None = None,
    classes: Mapping[int, str] | None = None,
    overwrite: bool = False,
) -> None:
    """Save labels in the format that the suffix names, whole or not at all.

    A scan's mask needs `like` for its geometry. NRRD and DICOM SEG record the names in `classes`.
    """
    path = Path(path)
    suffix = split_suffix(path.name)[1]
    with blaming(path, "write"):
        mask = _checked_labels(np.asarray(mask), like)
        allowed = SCAN_MASK_SUFFIXES if mask.ndim == 3 else PHOTO_MASK_SUFFIXES
        if suffix not in allowed:
            kind = "scan" if mask.ndim == 3 else "photo"
            raise InputError(f"the name of a {kind}'s mask must end in {', '.join(allowed)}")
        _check_replaceable(path, like, overwrite)
        with atomic_write(path) as temporary:
            if mask.ndim == 2:
                _write_picture(temporary, mask, suffix)
            else:
                assert like is not None
                _write_volume(temporary, mask, suffix, like, classes or {})


def _checked_labels(mask: np.ndarray, like: Image | None) -> np.ndarray:
    if like is not None and mask.shape != like.shape:
        raise InputError(
            f"the mask is {size_text(mask.shape)}, but its image is {size_text(like.shape)}"
        )
    if like is None and mask.ndim != 2:
        raise InputError(f"a {size_text(mask.shape)} mask needs its scan, to say where it lies")
    with np.errstate(invalid="ignore"):
        labels = mask.astype(np.uint8, copy=False)
    if labels is not mask and not np.array_equal(labels, mask):
        raise InputError("labels must be whole numbers in 0…255")
    return labels


def _check_replaceable(path: Path, like: Image | None, overwrite: bool) -> None:
    twin = path.with_suffix("")
    if path.name.lower().endswith(".nii.gz") and twin.is_file():
        raise InputError(
            f"ITK and 3D Slicer would open {twin.name} in its place; choose another name"
        )
    if not path.exists():
        return
    sources = [like.path, *like.storage.files] if like else []
    if any(source and source.exists() and path.samefile(source) for source in sources):
        raise InputError("this is the image itself, which is never replaced")
    if not overwrite:
        raise InputError("it exists already; use --overwrite to replace it")
    if not is_our_mask(path) and _holds_an_image(path):
        raise InputError("it holds an image and not a mask, so it is never replaced")


def _holds_an_image(path: Path) -> bool:
    with suppress(InputError):
        mask = read_mask(path)
        # A photo with a palette reads as a mask of very many classes.
        return mask.ndim == 2 and len(np.unique(mask)) > 20
    with suppress(InputError):
        return read_thumbnail(path).size > 0
    return False


def _write_picture(path: Path, mask: np.ndarray, suffix: str) -> None:
    if suffix == ".png":
        picture, text = PIL.Image.fromarray(mask), PngInfo()
        picture.putpalette(_PALETTE.tobytes())
        text.add_text("Software", MASK_MARK)
        picture.save(path, "PNG", pnginfo=text, compress_level=3)
    else:
        import tifffile

        colours = _PALETTE.T * np.uint16(257)
        options: dict[str, Any] = {
            "compression": "zlib",
            "description": MASK_MARK,
            "metadata": None,
        }
        tifffile.imwrite(path, mask, photometric="palette", colormap=colours, **options)


def _write_volume(
    path: Path, mask: np.ndarray, suffix: str, like: Image, classes: Mapping[int, str]
) -> None:
    if suffix == ".dcm":
        from segssm.io.dicom_seg import write_segmentation

        write_segmentation(path, mask, like, classes)
    elif suffix == ".nrrd":
        from segssm.io.nrrd_files import write_nrrd

        write_nrrd(path, mask, like, classes)
    else:
        from segssm.io.nifti import write_nifti

        write_nifti(path, mask, like)
