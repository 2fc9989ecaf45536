"""An image that the user opened with napari itself, as the engine needs it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from napari import Viewer
from napari.layers import Image as ImageLayer

from napari_segssm.readers import IMAGE_KEY
from segssm.errors import InputError
from segssm.io import Image, read_image


def segmentable_layer(viewer: Viewer) -> ImageLayer | None:
    """The selected image layer, or else the top one."""
    candidates = [viewer.layers.selection.active, *reversed(viewer.layers)]
    return next((layer for layer in candidates if isinstance(layer, ImageLayer)), None)


def image_reader(layer: ImageLayer) -> tuple[str, Callable[[], Image]]:
    """A name for the layer's image, and a function that reads it on any thread."""
    path = Path(layer.source.path) if layer.source.path else None
    name = Path(layer.name).name
    if (image := layer.metadata.get(IMAGE_KEY)) and image.pixels is layer.data:
        return name, lambda: image
    if path and path.exists():
        # napari's own reader ignores a photo's rotation and a scan's geometry.
        return name, partial(read_image, path)
    pixels = layer.data[0] if layer.multiscale else layer.data
    return name, partial(_from_pixels, name, pixels, layer.rgb, tuple(layer.contrast_limits))


def _from_pixels(name: str, data: np.ndarray, rgb: bool, limits: tuple[float, ...]) -> Image:
    if len(data.shape) != 2 + rgb:
        raise InputError(f"{name}: open a scan from its file, which says how it is oriented")
    pixels = np.asarray(data)
    pixels = pixels[..., :3] if rgb else np.repeat(pixels[..., None], 3, -1)
    if pixels.dtype != np.uint8:
        low, high = limits
        scaled = (np.nan_to_num(pixels.astype(np.float32)) - low) * (255 / (high - low))
        pixels = scaled.clip(0, 255).round().astype(np.uint8)
    return Image(np.ascontiguousarray(pixels))
