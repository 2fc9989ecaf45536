"""What a file is, by its name and by its first bytes."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from segssm.errors import InputError, InputWarning

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff"),
    *(".bmp", ".gif", ".webp", ".heic", ".heif", ".hif", ".avif"),
)
NIFTI_SUFFIXES = (".nii.gz", ".nii")
NRRD_SUFFIXES = (".nrrd", ".nhdr")
DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")
VOLUME_SUFFIXES = NIFTI_SUFFIXES + NRRD_SUFFIXES
IMAGE_SUFFIXES = PHOTO_SUFFIXES + VOLUME_SUFFIXES + DICOM_SUFFIXES

# Written into our masks, so that they are never taken for images.
MASK_MARK = "segssm mask"
GZIP_MAGIC = b"\x1f\x8b"

Format = Literal["photo", "nifti", "nrrd", "dicom"]


def split_suffix(name: str) -> tuple[str, str]:
    """A file name's stem and lower-case image suffix: "a.1.NII.GZ" gives ("a.1", ".nii.gz")."""
    lower = name.lower()
    suffix = ".nii.gz" if lower.endswith(".nii.gz") else lower[lower.rfind(".") :]
    return (name[: -len(suffix)], suffix) if suffix in IMAGE_SUFFIXES else (name, "")


def first_bytes(path: Path, count: int) -> bytes:
    with path.open("rb", buffering=0) as file:
        return file.read(count)


def looks_like_dicom(head: bytes) -> bool:
    # Old archives leave out the preamble, and start with a low tag of group 2 or 8.
    return head[128:132] == b"DICM" or (
        len(head) >= 132 and head[:2] in (b"\x02\0", b"\x08\0") and head[2] <= 0x16 and not head[3]
    )


def format_of(path: Path) -> Format:
    """Judged by content, since names are often wrong."""
    if path.is_dir():
        return "dicom"
    head = first_bytes(path, 348)
    if not head:
        raise InputError("the file is empty")
    if looks_like_dicom(head):
        return "dicom"
    if head.startswith(b"NRRD"):
        return "nrrd"
    if head.startswith(GZIP_MAGIC) or head[344:] == b"n+1\0" or head[4:8] == b"n+2\0":
        return "nifti"
    return "photo"


@contextmanager
def blaming(path: Path, action: str = "read") -> Iterator[None]:
    """Turn whatever goes wrong with a file into one line that names it.

    Decoders raise errors of every type on damaged files, so nothing narrower will do.
    """
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{path}: "):
            raise
        raise InputError(f"{path}: {error}") from error
    except MemoryError as error:
        raise InputError(f"{path}: there is not enough memory to {action} it") from error
    except Warning:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())[:300]
        raise InputError(f"{path}: cannot {action} it: {cause or type(error).__name__}") from error


def warn(path: Path, doubt: str) -> None:
    warnings.warn(f"{path}: {doubt}", InputWarning, stacklevel=2)
