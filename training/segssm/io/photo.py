"""Any picture as 8-bit RGB."""

import numpy as np

from segssm.io.raster import Raster, split_alpha


def photo_pixels(raster: Raster) -> np.ndarray:
    """(H, W, 3) uint8, with whatever is transparent shown on black."""
    values = raster.values if raster.palette is None else raster.palette[raster.values]
    colours, alpha = split_alpha(values)
    colours = to_eight_bits(colours)
    if colours.ndim == 2:
        colours = np.stack([colours] * 3, axis=-1)
    # Some programs fill an unused alpha channel with zeros.
    if alpha is not None and alpha.min() < alpha.max():
        opacity = to_eight_bits(alpha).astype(np.uint16)[..., None]
        colours = ((colours * opacity + 127) // 255).astype(np.uint8)
    return np.ascontiguousarray(colours)


def to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Scale by the depth that the values use: 12-bit cameras write 16-bit files."""
    if values.dtype == np.uint8:
        return values
    is_float = values.dtype.kind == "f"
    scaled = values.astype(np.float32)
    if is_float:
        np.nan_to_num(scaled, copy=False, posinf=0, neginf=0)
    low, high = float(scaled.min()), float(scaled.max())
    if is_float and low > -0.1 and high < 1.1:
        low, high = 0, 1
    elif low >= 0 and high < 2**16:
        low, high = 0, next(2**bits - 1 for bits in (8, 10, 12, 14, 16) if high < 2**bits)
    scaled -= low
    scaled *= 255 / (high - low or 1)
    return scaled.round(out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
