"""An image with its mask, as training and evaluation see it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Part = Literal["train", "val", "test"]


@dataclass(frozen=True)
class Case:
    # Unique within its dataset.
    name: str
    image: Path
    mask: Path | None = None
    # The patient or video. A case without one is its own group.
    group: str | None = None
    # Set where the dataset itself says, as with train/val/test subfolders.
    part: Part | None = None
    # Which series, where `image` is a DICOM folder.
    series: str | None = None
    # The axial slices whose labels can be trusted; None means all.
    slices: tuple[int, ...] | None = None
