"""NIfTI-1 and NIfTI-2, plain or gzipped."""

import math
from pathlib import Path
from typing import IO, Any

import nibabel
import numpy as np
from isal import igzip

from segssm.errors import InputError
from segssm.io.formats import GZIP_MAGIC, MASK_MARK, first_bytes, warn
from segssm.io.geometry import SWAP_RAS_LPS, as_stored, spacing_of, upright_volume
from segssm.io.image import Image, Storage
from segssm.io.limits import check_volume_size, size_text

_MILLIMETRES_PER_UNIT = {1: 1000.0, 3: 0.001}
_GEOMETRY_FIELDS = (
    *("pixdim", "xyzt_units", "qform_code", "sform_code", "srow_x", "srow_y", "srow_z"),
    *("quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
)
_CHUNK = 1 << 20


def read_nifti(path: Path) -> Image:
    with _open(path) as stream:
        header = _read_header(stream)
        shape = _volume_shape(header)
        affine = _affine(header, path)
        if header.get_data_dtype().kind not in "iuf":
            raise InputError("it holds colours or complex numbers, not a scan")
        stream.seek(max(header.get_data_offset(), header.single_vox_offset))
        voxels = _read_voxels(stream, header.get_data_dtype(), math.prod(shape))
    slope, intercept = header.get_slope_inter()
    if slope is not None and (slope, intercept) != (1, 0):
        voxels = voxels.astype(np.float32)
        voxels *= slope
        voxels += intercept
    storage = Storage(affine=affine, nifti_header=header)
    return upright_volume(voxels.reshape(shape, order="F"), path, storage)


def write_nifti(path: Path, mask: np.ndarray, like: Image) -> None:
    voxels, affine = as_stored(mask, like)
    source = like.storage.nifti_header if affine is like.storage.affine else None
    # NIfTI-1 even for a NIfTI-2 scan, since ITK reads nothing else.
    header = nibabel.Nifti1Header()
    header.set_data_dtype(np.uint8)
    header.set_data_shape(voxels.shape)
    if source is not None:
        # Both forms as they were, so that a tool which prefers either puts mask and scan together.
        for field in _GEOMETRY_FIELDS:
            header[field] = source[field]
    else:
        header.set_xyzt_units("mm")
        header.set_qform(SWAP_RAS_LPS @ _untilted(affine), code=1)
        header.set_sform(SWAP_RAS_LPS @ affine, code=1)
    header.set_intent("label")
    header["descrip"] = MASK_MARK
    nibabel.Nifti1Image(voxels, None, header).to_filename(path)


def write_bare_nifti(path: Path, voxels: np.ndarray, affine: np.ndarray) -> None:
    """An upright scan or mask, with nothing in its header but the geometry."""
    # NIfTI counts columns first.
    to_ras = SWAP_RAS_LPS @ affine[:, [2, 1, 0, 3]]
    volume = nibabel.Nifti1Image(voxels.T, to_ras, dtype=voxels.dtype)
    volume.header.set_xyzt_units("mm")
    volume.to_filename(path)


def _open(path: Path) -> Any:
    return igzip.open(path) if first_bytes(path, 2) == GZIP_MAGIC else path.open("rb")


def _read_header(stream: IO[bytes]) -> Any:
    block = stream.read(540)
    if block[344:348] == b"n+1\0":
        return nibabel.Nifti1Header(block[:348], check=False)
    if block[4:8] == b"n+2\0":
        return nibabel.Nifti2Header(block, check=False)
    raise InputError("it is not a NIfTI file")


def _volume_shape(header: Any) -> tuple[int, ...]:
    shape = (*header.get_data_shape(), 1, 1)
    check_volume_size(shape[:3])
    if math.prod(shape[3:]) != 1:
        raise InputError(
            f"it holds {math.prod(shape[3:])} volumes of {size_text(shape[:3])}; "
            "save each as a file of its own"
        )
    return shape[:3]


def _affine(header: Any, path: Path) -> np.ndarray:
    has_sform, has_qform = header["sform_code"] > 0, header["qform_code"] > 0
    if not has_sform and not has_qform:
        raise InputError(
            "its header has no orientation (qform and sform codes are 0), so left and right are "
            "unknown; convert it again from DICOM"
        )
    # The standard reads a handedness of 0 as 1, and nibabel refuses it.
    header["pixdim"][0] = -1 if header["pixdim"][0] < 0 else 1
    header["pixdim"][1:4] = np.abs(header["pixdim"][1:4])
    affine = header.get_sform() if has_sform else header.get_qform()
    if has_sform and has_qform and not _is_sheared(affine):
        tolerance = 0.05 * min(spacing_of(affine))
        if not np.allclose(affine, header.get_qform(), atol=tolerance):
            warn(path, "its qform and sform disagree. The sform is used: check left and right")
    scale = _MILLIMETRES_PER_UNIT.get(int(header["xyzt_units"]) & 7, 1.0)
    return np.diag([scale, scale, scale, 1]) @ SWAP_RAS_LPS @ affine


def _is_sheared(affine: np.ndarray) -> bool:
    cosines = affine[:3, :3] / np.maximum(spacing_of(affine), 1e-12)
    return not np.allclose(cosines.T @ cosines, np.eye(3), atol=1e-3)


def _untilted(affine: np.ndarray) -> np.ndarray:
    """ITK has no shear. It stacks tilted DICOM slices square, and reads a qform that does too."""
    normal = np.cross(affine[:3, 0], affine[:3, 1])
    normal *= np.sign(normal @ affine[:3, 2]) / np.linalg.norm(normal)
    square = affine.copy()
    square[:3, 2] = normal * spacing_of(affine)[2]
    return square


def _read_voxels(stream: Any, dtype: np.dtype, count: int) -> np.ndarray:
    voxels = np.empty(count, dtype)
    space = voxels.view(np.uint8).data
    for start in range(0, len(space), _CHUNK):
        chunk = space[start : start + _CHUNK]
        if stream.readinto(chunk) < len(chunk):
            raise InputError("the file is cut short")
    # gzip checks its checksum only at the end of the stream.
    while stream.read(_CHUNK):
        pass
    return voxels
