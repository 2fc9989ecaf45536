"""The largest inputs, checked against headers before any memory is taken."""

import math
from collections.abc import Sequence

from segssm.errors import InputError

MAX_PHOTO_PIXELS = 300_000_000
MAX_VOXELS = 1024 * 1024 * 1024


def size_text(shape: Sequence[int]) -> str:
    return "×".join(str(side) for side in shape)


def check_photo_size(width: int, height: int) -> None:
    if width * height > MAX_PHOTO_PIXELS:
        raise InputError(
            f"{width}×{height} pixels is past the limit of {MAX_PHOTO_PIXELS // 10**6} megapixels"
        )


def check_volume_size(shape: Sequence[int]) -> None:
    if min(shape) < 1:
        raise InputError(f"the header gives an impossible size, {size_text(shape)}")
    if math.prod(int(side) for side in shape) > MAX_VOXELS:
        raise InputError(
            f"{size_text(shape)} voxels is past the limit of {MAX_VOXELS:,} (512×512×4096)"
        )
