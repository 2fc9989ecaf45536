"""A DICOM series as a volume: ordered by position, rescaled slice by slice, evenly spaced."""

import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import uid
from pydicom.pixels import pixel_array

from segssm.errors import InputError
from segssm.io import dicom_jpeg
from segssm.io.dicom_headers import Header, Plane, Series, open_dicom
from segssm.io.formats import blaming, warn
from segssm.io.geometry import upright_volume
from segssm.io.image import Image, Storage
from segssm.io.limits import check_volume_size

# How far a slice may lie from its place on an even grid, as a share of the spacing.
_POSITION_TOLERANCE = 0.1
# Named, because pydicom prefers GDCM wherever that happens to be installed.
_PLUGINS = {
    **dict.fromkeys((uid.JPEGBaseline8Bit, uid.JPEG2000, uid.JPEG2000Lossless), "pillow"),
    **dict.fromkeys(dicom_jpeg.DECODER_DEPENDENCIES, dicom_jpeg.PLUGIN),
    uid.RLELossless: "pydicom",
}


@dataclass(frozen=True)
class Slice:
    header: Header
    frame: int

    @property
    def plane(self) -> Plane:
        return self.header.planes[self.frame]


def read_series(series: Series, path: Path) -> Image:
    slices, affine = stack(series, path)
    first = slices[0].header
    check_volume_size((*first.shape, len(slices)))
    if first.modality != "CT":
        warn(path, f"it is {first.modality or 'of no stated modality'}, so its values are not HU")
    storage = Storage(affine=affine, files=tuple(dict.fromkeys(s.header.path for s in slices)))
    return upright_volume(_read_voxels(slices).T, path, storage)


def stack(series: Series, path: Path) -> tuple[list[Slice], np.ndarray]:
    """The slices in order, and the affine of (column, row, slice), sheared if the gantry tilted."""
    # A file copied twice is still one slice.
    headers = {(h.instance or h.path, h.planes): h for h in series.headers}.values()
    slices = _main_stack([Slice(h, n) for h in headers for n in range(len(h.planes))], path)
    normal = plane_affine(slices[0].plane)[:3, 2]
    slices.sort(key=lambda each: float(normal @ each.plane.position))
    affine = plane_affine(slices[0].plane)
    if len(slices) == 1:
        return slices, affine
    positions = np.array([each.plane.position for each in slices])
    gaps = np.diff(positions @ normal) / np.linalg.norm(normal)
    if gaps.min() < 1e-3:
        raise InputError(
            "several slices lie at one position, as when a series holds two phases; "
            "put each phase in a folder of its own"
        )
    affine[:3, 2] = (positions[-1] - positions[0]) / (len(slices) - 1)
    even = positions[0] + np.arange(len(slices))[:, None] * affine[:3, 2]
    if np.abs(positions - even).max() > _POSITION_TOLERANCE * gaps.mean():
        raise InputError(
            f"its slices are unevenly spaced, {gaps.min():.3g} to {gaps.max():.3g} mm apart; "
            "some may be missing"
        )
    return slices, affine


def plane_affine(plane: Plane) -> np.ndarray:
    """Maps (column, row, slice) to LPS millimetres for a stack that starts at `plane`."""
    along, down = np.reshape(plane.orientation, (2, 3))
    affine = np.eye(4)
    affine[:3, 0] = along * plane.spacing[1]
    affine[:3, 1] = down * plane.spacing[0]
    affine[:3, 2] = np.cross(along, down) * plane.thickness
    affine[:3, 3] = plane.position
    return affine


def decode(path: Path) -> np.ndarray:
    """A file's stored values, as (frames, rows, columns) and then samples if it has several."""
    dataset = open_dicom(path)
    if not dataset.get("PixelData") and "FloatPixelData" not in dataset:
        raise InputError("it has no pixels; it may be cut short")
    plugin = _PLUGINS.get(dataset.file_meta.TransferSyntaxUID, "")
    values = pixel_array(dataset, decoding_plugin=plugin)
    return values if int(dataset.get("NumberOfFrames") or 1) > 1 else values[None]


def _main_stack(slices: list[Slice], path: Path) -> list[Slice]:
    """Leave out the lone overview picture that scanners put in with reformatted slices."""
    stacks: list[list[Slice]] = []
    for each in slices:
        home = next((stack for stack in stacks if _are_alike(stack[0], each)), None)
        if home is None:
            stacks.append([each])
        else:
            home.append(each)
    main = max(stacks, key=len)
    if len(stacks) > 1:
        if len(slices) - len(main) > 1 or len(main) == 1:
            raise InputError("its slices differ in size, spacing or direction")
        stray = min(stacks, key=len)[0].header.path
        warn(
            path, f"{stray.name} is left out: it differs from the other slices in size or direction"
        )
    return main


def _are_alike(one: Slice, other: Slice) -> bool:
    ours, theirs = (each.plane.orientation + each.plane.spacing for each in (one, other))
    return one.header.shape == other.header.shape and all(
        abs(a - b) < 1e-3 for a, b in zip(ours, theirs, strict=True)
    )


def _read_voxels(slices: list[Slice]) -> np.ndarray:
    places: dict[Path, list[int]] = defaultdict(list)
    for index, each in enumerate(slices):
        places[each.header.path].append(index)

    def fill(voxels: np.ndarray, path: Path) -> bool:
        """Whether the file's values fit `voxels` exactly."""
        with blaming(path):
            frames = decode(path)
            for index in places[path]:
                plane, values = slices[index].plane, frames[slices[index].frame]
                values = values * np.float32(plane.slope) + np.float32(plane.intercept)
                with np.errstate(invalid="ignore"):
                    voxels[index] = values
                if voxels.dtype == np.int16 and not np.array_equal(voxels[index], values):
                    return False
        return True

    shape = (len(slices), *slices[0].header.shape)
    with ThreadPoolExecutor(min(8, os.process_cpu_count() or 1)) as pool:
        voxels = np.empty(shape, np.int16)
        if not all(pool.map(lambda path: fill(voxels, path), places)):
            # Late workers may still be writing into the first array.
            wide = np.empty(shape, np.float32)
            list(pool.map(lambda path: fill(wide, path), places))
            return wide
    return voxels
