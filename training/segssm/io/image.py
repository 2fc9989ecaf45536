"""Upright pixels and their geometry."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Storage:
    """How an image lay in its files, so that masks can be read and written to match."""

    # EXIF's code for the turn that made a photo upright.
    orientation: int = 1
    # Maps an index in the file's own axis order to LPS millimetres.
    affine: np.ndarray | None = None
    nifti_header: Any = None
    # A DICOM series' files, and a detached NRRD header's data.
    files: tuple[Path, ...] = ()


@dataclass(frozen=True, eq=False)
class Image:
    """A photo, (H, W, 3) uint8, or a scan in HU with axes to Superior, Posterior, Left."""

    pixels: np.ndarray
    path: Path | None = None
    # Millimetres along each axis of `shape`, where the file says.
    spacing: tuple[float, ...] | None = None
    # Scans only: maps an index (slice, row, column, 1) to DICOM's LPS millimetres.
    affine: np.ndarray | None = None
    storage: Storage = Storage()

    @property
    def is_volume(self) -> bool:
        return self.affine is not None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of this image's masks."""
        return self.pixels.shape if self.is_volume else self.pixels.shape[:2]
