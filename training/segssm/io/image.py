"""Upright pixels and their geometry."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True, eq=False)
class Image:
    """A photo, (H, W, 3) uint8, or a scan in HU with axes to Superior, Posterior, Left."""

    pixels: np.ndarray
    path: Path | None = None
    # Millimetres along each axis of `shape`, where the file says.
    spacing: tuple[float, ...] | None = None
    # Scans only: maps an index (slice, row, column, 1) to DICOM's LPS millimetres.
    affine: np.ndarray | None = None

    @property
    def is_volume(self) -> bool:
        return self.affine is not None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of this image's masks."""
        return self.pixels.shape if self.is_volume else self.pixels.shape[:2]
