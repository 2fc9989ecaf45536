"""NRRD, with attached or detached data, as 3D Slicer and ITK write it."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nrrd
import numpy as np

from segssm.errors import InputError
from segssm.io.formats import MASK_MARK
from segssm.io.geometry import as_stored, upright_volume
from segssm.io.image import Image, Storage
from segssm.io.limits import check_volume_size
from segssm.io.palette import label_colour

_SIGNS_TO_LPS = {
    **dict.fromkeys(("left-posterior-superior", "lps"), (1, 1, 1)),
    **dict.fromkeys(("right-anterior-superior", "ras"), (-1, -1, 1)),
    **dict.fromkeys(("left-anterior-superior", "las"), (1, -1, 1)),
}
_MILLIMETRES_PER_UNIT = {"m": 1000.0, "cm": 10.0, "um": 0.001, "micron": 0.001, "microns": 0.001}


def read_nrrd(path: Path) -> Image:
    with path.open("rb") as file:
        header = nrrd.read_header(file)
        sizes = [int(size) for size in header["sizes"]]
        axes, affine = _geometry(header)
        shape = [sizes[axis] for axis in axes]
        check_volume_size(shape)
        if (count := math.prod(sizes) // math.prod(shape)) != 1:
            raise InputError(f"it holds {count} volumes or layers; save each as a file of its own")
        name = header.get("data file") or header.get("datafile")
        files = (path.parent / name,) if name else ()
        if files and not files[0].is_file():
            raise InputError(f"its data file, {name}, is missing")
        voxels = nrrd.read_data(header, file, str(path))
    storage = Storage(affine=affine, files=files)
    return upright_volume(voxels.reshape(shape, order="F"), path, storage)


def write_nrrd(path: Path, mask: np.ndarray, like: Image, classes: Mapping[int, str]) -> None:
    voxels, affine = as_stored(mask, like)
    header: dict[str, Any] = {
        "content": MASK_MARK,
        "space": "left-posterior-superior",
        "space directions": affine[:3, :3].T,
        "space origin": affine[:3, 3],
        "kinds": ["domain"] * 3,
        "encoding": "gzip",
    }
    # The fields from which 3D Slicer takes its segments' names and colours.
    for index, (label, name) in enumerate(sorted(classes.items())):
        fields = {
            "ID": f"Segment_{label}",
            # The header is lines of ASCII.
            "Name": " ".join(name.split()).encode("ascii", "backslashreplace").decode(),
            "LabelValue": str(label),
            "Layer": "0",
            "Color": " ".join(f"{channel / 255:.3f}" for channel in label_colour(label)),
        }
        header |= {f"Segment{index}_{key}": value for key, value in fields.items()}
    nrrd.write(str(path), voxels, header, compression_level=1)


def _geometry(header: Mapping[str, Any]) -> tuple[list[int], np.ndarray]:
    """Which axes run through space, and their LPS affine."""
    signs = _SIGNS_TO_LPS.get(header.get("space", "").lower())
    if signs is None or "space directions" not in header:
        raise InputError("its header names no anatomical space, so left and right are unknown")
    directions = np.asarray(header["space directions"], float)
    axes = [axis for axis, direction in enumerate(directions) if np.isfinite(direction).all()]
    if len(axes) != 3:
        raise InputError(f"it has {len(axes)} axes in space, and a scan has 3")
    affine = np.eye(4)
    affine[:3, :3] = directions[axes].T
    affine[:3, 3] = header.get("space origin", 0)
    scales = [_MILLIMETRES_PER_UNIT.get(unit, 1.0) for unit in header.get("space units", "   ")]
    return axes, np.diag([*np.multiply(signs, scales), 1]) @ affine
