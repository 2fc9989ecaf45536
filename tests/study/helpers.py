import nibabel
import numpy as np
import PIL.Image

PHOTO, SCAN = (24, 32), (6, 16, 20)


def save_photo(path, seed=0, shape=PHOTO):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)
    PIL.Image.fromarray(pixels).save(path)
    return path


def save_labels(path, mask):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(mask).save(path)
    return path


def save_scan(path):
    """Stored to the Right, Anterior and Superior, so that reading has to turn it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    voxels = np.random.default_rng(0).integers(-1000, 400, SCAN[::-1]).astype(np.int16)
    nibabel.Nifti1Image(voxels, np.diag([0.5, 0.8, 3.0, 1.0])).to_filename(path)
    return path


def box(size=5, label=1, shape=PHOTO):
    mask = np.zeros(shape, np.uint8)
    mask[..., 2 : 2 + size, 3 : 3 + size] = label
    return mask
