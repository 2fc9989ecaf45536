"""A check that a dataset's masks agree on what their colours mean.

A mask is read alone, and one colour on black is label 1. That merges classes if each file shows
one class in a colour of its own, and swaps them if each file numbers its palette afresh.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np

from segssm.errors import InputError
from segssm.io.formats import blaming, first_bytes
from segssm.io.labels import picture_labels
from segssm.io.pairing import is_our_mask
from segssm.io.raster import read_raster

_SAMPLE = 64
# PNG's colour types for RGB, palette and RGBA.
_COLOUR_TYPES = (b"\x02", b"\x03", b"\x06")


def check_colours(masks: list[Path]) -> None:
    """Looks at an even sample of the colour PNGs, since every mask would take too long."""
    pictures = [mask for mask in masks if mask.suffix.lower() == ".png"]
    by_colour: dict[tuple, tuple[int, Path]] = {}
    by_label: dict[int, tuple[tuple, Path]] = {}
    # An odd step, so that files which alternate between two classes show both.
    for path in pictures[:: len(pictures) // _SAMPLE | 1]:
        has_palette, colours = _colours_of(path)
        for label, colour in colours.items():
            first_label, first_path = by_colour.setdefault(colour, (label, path))
            if first_label != label:
                raise InputError(
                    f"{path}: the colour {colour} is label {label} here, but {first_label} in "
                    f"{first_path}; save all masks with one palette, or as label numbers"
                )
            if not has_palette:
                first_colour, first_path = by_label.setdefault(label, (colour, path))
                if np.abs(np.subtract(first_colour, colour)).max() > 64:
                    raise InputError(
                        f"{path}: it is drawn in {colour}, but {first_path} in {first_colour}, "
                        "and nothing says if those are one class; save them as label numbers"
                    )


def _colours_of(path: Path) -> tuple[bool, dict[int, tuple]]:
    """Whether a mask has a palette, and the colour of each label that is not grey."""
    # A mask that cannot be read is reported when it is wanted.
    with suppress(InputError), blaming(path):
        if first_bytes(path, 26)[25:] in _COLOUR_TYPES and not is_our_mask(path):
            raster = read_raster(path)
            labels = picture_labels(raster)[::2, ::2]
            colours = {}
            for label in np.unique(labels[labels > 0]).tolist():
                values = raster.values[::2, ::2][labels == label]
                values = values if raster.palette is None else raster.palette[values]
                colour = tuple(int(value) for value in np.median(values[:, :3], axis=0))
                if len(set(colour)) > 1:
                    colours[label] = colour
            return raster.palette is not None, colours
    return False, {}
