"""Synthetic images and studies."""

import nibabel
import numpy as np
import PIL.Image

from segssm.study import Study

PHOTO = (120, 160)
# Slices, rows and columns as shown, and the millimetres between them.
SCAN = (10, 48, 56)
SPACING = (5.0, 1.5, 1.5)


def photo(seed=0, shape=PHOTO):
    """A brown blot on pink, different for each seed."""
    random = np.random.default_rng(seed)
    rows, columns = np.ogrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
    row, column = random.uniform(-0.2, 0.2, 2)
    blot = np.hypot(rows - row, columns - column) < random.uniform(0.3, 0.5)
    pixels = np.where(blot[..., None], np.uint8([110, 65, 40]), np.uint8([225, 180, 160]))
    return pixels + random.integers(0, 12, pixels.shape, np.uint8)


def save_photos(folder, count=3, shape=PHOTO):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(1, count + 1):
        PIL.Image.fromarray(photo(number, shape)).save(folder / f"case{number}.png")
    return folder


def save_scans(folder, count=2, tilt=0.0, shape=SCAN):
    """NIfTI files stored as RAS, with a bright block at the patient's left, front and top."""
    folder.mkdir(parents=True, exist_ok=True)
    affine = np.diag([*SPACING[::-1], 1])
    affine[:2, :2] = affine[:2, :2] @ [[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]]
    for number in range(1, count + 1):
        voxels = np.random.default_rng(number).integers(-100, 50, shape[::-1], np.int16)
        voxels[:12, -12:, -3:] = 1000
        nibabel.Nifti1Image(voxels, affine).to_filename(folder / f"scan{number}.nii.gz")
    return folder


def make_study(images, *, kind="dermoscopy", model=None, classes=None):
    folder = images.with_name(f"{images.name} study")
    with Study.create(folder, kind=kind, classes=classes) as study:
        study.add([images])
        if model:
            study.models.adopt(study.models.add(model).name)
    return folder
