"""How large each class is in a mask, and what colour. Needs no torch."""

import math
from dataclasses import dataclass

import numpy as np
import PIL.Image

from segssm.io.image import Image


@dataclass(frozen=True)
class Measurement:
    """One class, with all its pieces together unless noted."""

    # Pixels, or voxels in a scan.
    pixels: int
    # "mm" where the image gives its spacing, else "px". Areas are in its square.
    unit: str
    # In a scan, that of the axial slice where it is largest.
    area: float
    # Across the widest single piece, between the centres of its two farthest pixels. In a scan,
    # the longest within any axial slice, as radiologists measure it.
    longest_diameter: float
    # Scans only.
    volume_ml: float | None = None
    mean_hu: float | None = None
    # Photos only: red, green and blue from 0 to 255.
    mean_colour: tuple[float, float, float] | None = None


def measure(mask: np.ndarray, image: Image) -> dict[int, Measurement]:
    """Measure each label that `mask` holds."""
    from segssm.inference.cleanup import bounding_box  # It loads pydantic, which studies do not.

    if mask.shape != image.shape:
        raise ValueError(f"a mask of shape {mask.shape} does not fit an image of {image.shape}")
    if (box := bounding_box(mask)) is None:
        return {}
    mask, pixels = mask[box], image.pixels[box]
    found = {}
    for label in labels_of(mask):
        region = mask == label
        box = bounding_box(region)
        found[label] = _measure(region[box], pixels[box], image)
    return found


def labels_of(mask: np.ndarray) -> list[int]:
    """The labels in a mask, without the background. Many times quicker than `np.unique`."""
    rows = mask.astype(np.uint8, copy=False).reshape(-1, mask.shape[-1])
    counts = PIL.Image.fromarray(rows).histogram()
    return [label for label in range(1, 256) if counts[label]]


def _measure(region: np.ndarray, pixels: np.ndarray, image: Image) -> Measurement:
    spacing = image.spacing or (1.0,) * region.ndim
    planes = region.reshape(-1, *region.shape[-2:])
    areas = [int(np.count_nonzero(plane)) for plane in planes]
    count, is_scan = sum(areas), image.is_volume
    return Measurement(
        pixels=count,
        unit="mm" if image.spacing else "px",
        area=max(areas) * math.prod(spacing[-2:]),
        longest_diameter=max(_longest_diameter(plane, spacing[-2:]) for plane in planes),
        volume_ml=count * math.prod(spacing) / 1000 if is_scan and image.spacing else None,
        mean_hu=float(pixels[region].mean(dtype=np.float64)) if is_scan else None,
        mean_colour=None if is_scan else _mean_colour(pixels, region),
    )


def _mean_colour(pixels: np.ndarray, region: np.ndarray) -> tuple[float, float, float]:
    histogram = PIL.Image.fromarray(pixels).histogram(PIL.Image.fromarray(region))
    counts = np.reshape(histogram, (3, 256))
    red, green, blue = (counts @ np.arange(256) / counts.sum(1)).tolist()
    return red, green, blue


def _longest_diameter(region: np.ndarray, spacing: tuple[float, ...]) -> float:
    from scipy import ndimage
    from scipy.spatial import ConvexHull, distance

    pieces, _ = ndimage.label(region, np.ones((3, 3)))
    longest = 0.0
    for number, box in enumerate(ndimage.find_objects(pieces), 1):
        extent = [
            (side.stop - side.start - 1) * step for side, step in zip(box, spacing, strict=True)
        ]
        if math.hypot(*extent) <= longest:
            continue
        # Only the two ends of each row can be the farthest points.
        piece = pieces[box] == number
        ends = np.r_[piece.argmax(1), piece.shape[1] - 1 - piece[:, ::-1].argmax(1)]
        points = np.c_[np.tile(np.arange(len(piece)), 2), ends] * spacing
        if len(points) > 200:
            # QJ lets the hull cope with points that all lie on one line.
            points = points[ConvexHull(points, qhull_options="QJ").vertices]
        longest = max(longest, float(distance.pdist(points).max()))
    return longest
