"""One orientation for every scan: axes to Superior, Posterior, Left. Nothing is resampled."""

from dataclasses import dataclass, replace
from itertools import permutations, product
from pathlib import Path

import numpy as np

from segssm.errors import InputError
from segssm.io.image import Image, Storage
from segssm.io.limits import size_text

# NIfTI's world runs to Right, Anterior, Superior. This turns it into DICOM's, and back.
SWAP_RAS_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])


@dataclass(frozen=True)
class AxisOrder:
    """Upright axis n is stored axis `axes[n]`, walked with step `steps[n]`."""

    axes: tuple[int, ...]
    steps: tuple[int, ...]

    @classmethod
    def of(cls, affine: np.ndarray) -> AxisOrder:
        """The order that brings an array with this LPS affine nearest to upright."""
        if not np.isfinite(affine).all() or abs(np.linalg.det(affine[:3, :3])) < 1e-12:
            raise InputError("its header gives no usable voxel size or orientation")
        # Rows become Superior, Posterior, Left.
        cosines = (affine[:3, :3] / spacing_of(affine))[::-1]
        axes = max(permutations(range(3)), key=lambda axes: np.abs(cosines[range(3), axes]).sum())
        return cls(axes, tuple(1 if cosines[n, axes[n]] > 0 else -1 for n in range(3)))

    def upright(self, stored: np.ndarray) -> np.ndarray:
        return self._walk(stored.transpose(self.axes))

    def stored(self, upright: np.ndarray) -> np.ndarray:
        return self._walk(upright).transpose(np.argsort(self.axes))

    def upright_affine(self, affine: np.ndarray, stored_shape: tuple[int, ...]) -> np.ndarray:
        to_stored = np.diag([0.0, 0.0, 0.0, 1.0])
        for n, (axis, step) in enumerate(zip(self.axes, self.steps, strict=True)):
            to_stored[axis, n] = step
            to_stored[axis, 3] = 0 if step > 0 else stored_shape[axis] - 1
        return affine @ to_stored

    def _walk(self, voxels: np.ndarray) -> np.ndarray:
        return voxels[tuple(slice(None, None, step) for step in self.steps)]


def spacing_of(affine: np.ndarray) -> tuple[float, ...]:
    return tuple(np.linalg.norm(affine[:3, :3], axis=0).tolist())


def upright_volume(stored: np.ndarray, path: Path, storage: Storage) -> Image:
    """An upright view of voxels that lie as `storage.affine` says."""
    assert storage.affine is not None
    order = AxisOrder.of(storage.affine)
    affine = order.upright_affine(storage.affine, stored.shape)
    step, *in_plane = spacing_of(affine)
    # Tilted slices lie closer together than the table moved. Volumes need the true distance.
    distance = abs(float(np.linalg.det(affine))) / (in_plane[0] * in_plane[1])
    spacing = (distance if distance < step * 0.9999 else step, *in_plane)
    return Image(order.upright(stored), path, spacing, affine, storage)


def as_stored(mask: np.ndarray, like: Image) -> tuple[np.ndarray, np.ndarray]:
    """A mask in its scan's own axis order, and the LPS affine that goes with that."""
    assert like.affine is not None
    affine = like.storage.affine
    if affine is not None:
        order = AxisOrder.of(affine)
        stored = order.stored(mask)
        # A cropped or moved copy of an image may still carry the original's storage.
        if np.allclose(order.upright_affine(affine, stored.shape), like.affine):
            return stored, affine
    return mask.T, like.affine[:, [2, 1, 0, 3]]


def as_hounsfield(image: Image) -> Image:
    """Packed int16 where that loses nothing, and otherwise float32."""
    voxels = image.pixels
    if np.can_cast(voxels.dtype, np.int16):
        return replace(image, pixels=np.require(voxels, np.int16, ["C", "W"]))
    whole = np.empty(voxels.shape, np.int16)
    with np.errstate(invalid="ignore"):
        for index, plane in enumerate(voxels):
            whole[index] = plane
            if not np.array_equal(whole[index], plane):
                return replace(image, pixels=np.require(voxels, np.float32, ["C", "W"]))
    return replace(image, pixels=whole)


def place_on(labels: Image, scan: Image) -> np.ndarray:
    """Labels on a scan's grid, matched by position in the patient. They may cover only a part."""
    assert labels.affine is not None and scan.affine is not None
    to_scan = np.linalg.inv(scan.affine) @ labels.affine
    order = AxisOrder.of(to_scan[[2, 1, 0, 3]])
    voxels, to_scan = order.upright(labels.pixels), order.upright_affine(to_scan, labels.shape)
    start = np.rint(to_scan[:3, 3]).astype(int)
    corners = np.array([(*corner, 1) for corner in product(*((0, n - 1) for n in voxels.shape))])
    on_grid = np.abs((corners @ to_scan.T - corners)[:, :3] - start).max() < 0.25
    stop = start + voxels.shape
    if not on_grid or (start < 0).any() or (stop > scan.shape).any():
        distance = np.linalg.norm(labels.affine[:3, 3] - scan.affine[:3, 3])
        raise InputError(
            f"it does not lie on the grid of {scan.path or 'its scan'}: {_grid_text(labels)} "
            f"against {_grid_text(scan)}, with first voxels {distance:.1f} mm apart"
        )
    if voxels.shape == scan.shape:
        return voxels
    placed = np.zeros(scan.shape, np.uint8)
    placed[tuple(map(slice, start, stop, strict=True))] = voxels
    return placed


def _grid_text(image: Image) -> str:
    assert image.affine is not None
    sizes = "×".join(f"{size:.3g}" for size in spacing_of(image.affine))
    return f"{size_text(image.shape)} voxels of {sizes} mm"
