"""From the values in a mask file to labels.

A value means the same in every file, whatever else that file holds, so that a dataset's classes
never change places. Where that cannot be promised, the mask is refused.
"""

import numpy as np

from segssm.errors import InputError
from segssm.io.raster import Raster, split_alpha

_ADVICE = "save it as a PNG of label numbers, or with a palette"
# Nobody draws in a grey this dark, so smaller values are label numbers.
_DARKEST_INK = 64


def picture_labels(raster: Raster) -> np.ndarray:
    values = raster.values
    if raster.palette is not None:
        if _indices_are_labels(values, raster.palette):
            return volume_labels(values)
        values = raster.palette[values]
    values = _visible(values)
    if values.ndim == 3 and _is_grey(values, tolerance=24 if raster.lossy else 0):
        values = values[..., 1]
    if values.ndim == 3:
        return _colour_labels(_as_bytes(values), raster.lossy)
    return _grey_labels(_as_bytes(values), raster.lossy)


def volume_labels(values: np.ndarray) -> np.ndarray:
    """Label numbers as they are, except that a lone full-scale value, or a probability, is 1."""
    if values.dtype.kind == "f" and values.min() >= 0 and values.max() <= 1:
        return (values >= 0.5).view(np.uint8)
    labels = _as_bytes(values)
    if labels.max() < 255:
        return labels
    levels = _used(labels)
    if np.count_nonzero(levels) == 1:
        return (labels > 0).view(np.uint8)
    if labels.ndim == 3 and len(levels) > 200:
        raise InputError("it is not a mask: its values are shades from 0 to 255, and no labels")
    return labels


def _as_bytes(values: np.ndarray) -> np.ndarray:
    """Whole numbers keep their value, and the full scale of any depth becomes 255."""
    if values.dtype == np.uint8:
        return np.require(values, requirements="W")
    low, high = values.min().item(), values.max().item()
    if values.dtype.kind == "f":
        rounded = np.rint(values)
        # Also false for NaN.
        if np.abs(values - rounded).max() < 0.05:
            values, low, high = rounded, round(low), round(high)
        elif low >= 0 and high <= 1:
            return np.rint(values * 255).astype(np.uint8)
        else:
            raise InputError("it is not a mask: its values are not whole numbers")
    if (low == 0 or low == high) and high in (1023, 4095, 16383, 32767, 65535, 2**32 - 1):
        return np.rint(values * np.float32(255 / high)).astype(np.uint8)
    if low < 0 or high > 255:
        raise InputError(f"its values run from {low} to {high}, but labels must lie in 0…255")
    return values.astype(np.uint8)


def _used(values: np.ndarray) -> np.ndarray:
    """The distinct bytes in a mask. Masks are long runs, so only their ends are looked at."""
    flat = values.ravel("K")
    return np.union1d(flat[:1], flat[1:][flat[1:] != flat[:-1]])


def _is_grey(colours: np.ndarray, tolerance: int = 0) -> bool:
    red, green, blue = np.moveaxis(colours[..., :3], -1, 0)
    return bool((_brightest(colours) - np.minimum(np.minimum(red, green), blue)).max() <= tolerance)


def _brightest(colours: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(colours[..., 0], colours[..., 1]), colours[..., 2])


def _indices_are_labels(indices: np.ndarray, palette: np.ndarray) -> bool:
    """False where a program made the palette up, to shrink a grey or colour file."""
    used = _used(indices)
    colours = palette[used, :3]
    brightness = _brightest(colours).astype(int)
    if palette.shape[1] == 4:
        brightness = brightness * palette[used, 3] // 255
    if len(used) > 1 and (palette[used] == palette[used[0]]).all():
        return True
    if (brightness[used > 0] == 0).any():
        return False
    if _is_grey(colours):
        return (
            1 < len(used) < 5
            and used[0] == brightness[0] == 0
            and bool(brightness.max() >= _DARKEST_INK and used.max() < 8)
        )
    shades = colours[brightness > _DARKEST_INK] / brightness[brightness > _DARKEST_INK, None]
    is_one_soft_colour = len(used) > 4 and len(shades) > 1 and np.ptp(shades, axis=0).max() < 0.1
    return not is_one_soft_colour


def _visible(values: np.ndarray) -> np.ndarray:
    """Fold transparency into the values: what cannot be seen is background."""
    colours, alpha = split_alpha(values)
    if alpha is None:
        return colours
    if alpha.min() == alpha.max():
        is_blank_layer = not alpha.any() and (colours == colours[0, 0]).all()
        return np.zeros_like(alpha) if is_blank_layer else colours
    opacity = alpha / np.float32(alpha.max())
    if not colours[opacity >= 0.5].any():
        return np.rint(opacity * 255).astype(np.uint8)
    shown = colours * (opacity if colours.ndim == 2 else opacity[..., None])
    return np.rint(shown).astype(colours.dtype)


def _solid(values: np.ndarray) -> np.ndarray:
    """Where a pixel equals its eight neighbours, as it does inside a region but not on an edge."""
    across = (values[:, :-2] == values[:, 1:-1]) & (values[:, 2:] == values[:, 1:-1])
    down = (values[:-2, 1:-1] == values[1:-1, 1:-1]) & (values[2:, 1:-1] == values[1:-1, 1:-1])
    solid = np.zeros(values.shape, bool)
    solid[1:-1, 1:-1] = across[:-2] & across[1:-1] & across[2:] & down
    return solid


def _grey_labels(grey: np.ndarray, lossy: bool) -> np.ndarray:
    levels = _used(grey)
    top = int(levels[-1])
    if top < _DARKEST_INK:
        if lossy and top:
            raise InputError(f"lossy compression has blurred its label numbers; {_ADVICE}")
        return grey
    if lossy or _is_soft(grey, levels):
        return _threshold(grey, top)
    return grey if 1 in levels else np.where(grey == 255, np.uint8(1), grey)


def _is_soft(grey: np.ndarray, levels: np.ndarray) -> bool:
    """Whether the levels below the top one are an edge or noise, and no classes of their own."""
    top = int(levels[-1])
    if len(levels) == 1:
        return False
    if len(levels) == 2:
        # Video's black is not quite 0, and a conversion can leave white a little under 255.
        return bool(levels[0] < top * 0.15 and (250 <= top < 255 or (top >= 128 and levels[0] > 1)))
    solid = _solid(grey)
    if len(levels) <= 8:
        from scipy.ndimage import maximum_filter

        between = (grey > 0) & (grey < top)
        on_edge = maximum_filter(grey, 5)[between] == top
        return bool(top >= 128 and on_edge.mean() > 0.9 and not solid[between].any())
    # Classes have an inside. The levels of a soft edge are only ever passed through.
    classes = np.union1d(grey[solid], 0)
    middle = (grey > top * 0.15) & (grey < top * 0.85)
    is_slope = middle.any() and np.count_nonzero(solid & middle) < 0.1 * np.count_nonzero(middle)
    return top >= 128 and bool(is_slope or 2 * len(classes) < len(levels))


def _threshold(grey: np.ndarray, top: int) -> np.ndarray:
    # JPEG overshoots at edges, so the ink is darker than the brightest pixel.
    ink = float(np.median(grey[grey > top / 2])) if top < 255 else 255
    middle = (grey > ink * 0.15) & (grey < ink * 0.8)
    if middle.any():
        from scipy.ndimage import maximum_filter, minimum_filter

        # An edge, however wide its feathering, has both sides within reach. A class does not.
        reach = 2 * max(4, min(grey.shape) // 32) + 1
        flat = middle & (maximum_filter(grey, reach) - minimum_filter(grey, reach) < ink * 0.15)
        plateau = np.count_nonzero(middle & _solid(grey)) > max(16, 0.3 * middle.sum())
        if plateau or flat.sum() > 0.1 * middle.sum() or middle.mean() > 0.4:
            raise InputError(f"it has areas of grey, not one region with an edge; {_ADVICE}")
    return (grey >= ink / 2).view(np.uint8)


def _colour_labels(colours: np.ndarray, lossy: bool) -> np.ndarray:
    brightness = _brightest(colours)
    inked = brightness > brightness.max() * (0.75 if lossy else 0.5)
    shades = colours[inked] / brightness[inked, None].astype(np.float32)
    stray = np.abs(shades - np.median(shades, axis=0)).max(axis=1) > (0.4 if lossy else 0.1)
    if stray.mean() <= (0.01 if lossy else 0):
        labels = _grey_labels(brightness, lossy)
        if np.count_nonzero(_used(labels)) <= 1:
            return (labels > 0).view(np.uint8)
    raise InputError(f"it has several colours, and nothing says which class each is; {_ADVICE}")
