"""File > Save for Labels layers, in formats that other tools open where the image lies."""

from typing import TYPE_CHECKING, Any

from napari_segssm.readers import CLASSES_KEY, IMAGE_KEY, open_scans
from segssm.errors import InputError

if TYPE_CHECKING:
    from segssm.io import Image


def write_labels(path: str, data: Any, meta: dict[str, Any]) -> list[str]:
    import numpy as np

    from segssm.io import write_mask

    mask = np.asarray(data)
    moved = np.asarray(meta.get("affine", np.eye(mask.ndim + 1)))
    if not np.allclose(moved, np.eye(len(moved))):
        raise InputError(
            f"{path}: the layer was moved or turned on screen, so the file would not match what "
            "you see; reset its transform first"
        )
    metadata = meta.get("metadata") or {}
    like = metadata.get(IMAGE_KEY) or _scan_under(path, mask.shape)
    # The save dialog has asked about replacing the file.
    write_mask(path, mask, like=like, classes=metadata.get(CLASSES_KEY), overwrite=True)
    return [path]


def _scan_under(path: str, shape: tuple[int, ...]) -> Image | None:
    """The scan that a layer made with napari's own button was painted on."""
    import numpy as np

    scans = [scan for scan in open_scans() if scan.shape == shape]
    if any(not np.allclose(np.asarray(scan.affine), np.asarray(scans[0].affine)) for scan in scans):
        raise InputError(f"{path}: several open scans could be this mask's; close the others")
    return scans[0] if scans else None
