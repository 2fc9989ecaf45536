"""How long it takes to read and list files of everyday size: python benchmarks/reading.py"""

import io
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import nibabel
import numpy as np
import PIL.Image
import PIL.ImageOps
import pydicom

from segssm.io import (
    Image,
    find_images,
    read_dataset,
    read_image,
    read_mask,
    read_thumbnail,
    write_mask,
)
from segssm.io.dicom_headers import _read_header

SLICE = next((Path(__file__).parents[1] / "tests/files/dicom/clean").iterdir())
RANDOM = np.random.default_rng(0)


def report(name: str, action: Callable[[], object]) -> None:
    times = []
    for _ in range(3):
        _read_header.cache_clear()
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    print(f"{name:<58}{min(times) * 1000:8.0f} ms", flush=True)


def photos(folder: Path) -> None:
    path = folder / "photo.jpg"
    noise = PIL.Image.fromarray(RANDOM.integers(0, 256, (250, 333, 3), np.uint8))
    picture = noise.resize((4000, 3000))
    for orientation, kind in ((1, "upright"), (6, "sideways")):
        exif = picture.getexif()
        exif[0x0112] = orientation
        picture.save(path, quality=90, exif=exif)
        report(f"12-megapixel JPEG, {kind}", lambda: read_image(path))
        report(
            "  Pillow alone", lambda: np.array(PIL.ImageOps.exif_transpose(PIL.Image.open(path)))
        )
    report("  its thumbnail", lambda: read_thumbnail(path))
    mask = np.zeros((3000, 4000), np.uint8)
    mask[1000:2000, 1000:3000] = 1
    report("  writing its mask", lambda: write_mask(folder / "m.png", mask, overwrite=True))
    report("  reading its mask", lambda: read_mask(folder / "m.png"))


def scans(folder: Path) -> None:
    voxels = RANDOM.integers(-40, 40, (300, 512, 512), np.int16)
    voxels[:, :150] = -1000
    path = folder / "scan.nii.gz"
    nibabel.Nifti1Image(voxels.T, np.eye(4)).to_filename(path)
    report("512×512×300 CT, .nii.gz", lambda: read_image(path))
    report("  nibabel alone, not turned upright", lambda: np.asarray(nibabel.load(path).dataobj))
    scan: Image = read_image(path)
    mask = np.zeros(scan.shape, np.uint8)
    mask[100:200, 200:300, 200:300] = 1
    saved = folder / "m.nii.gz"
    report("  writing its mask", lambda: write_mask(saved, mask, like=scan, overwrite=True))
    report("  reading its mask", lambda: read_mask(saved, scan))

    (folder / "dicom").mkdir()
    dataset = pydicom.dcmread(SLICE)
    for index, plane in enumerate(voxels):
        dataset.set_pixel_data(plane, "MONOCHROME2", 16)
        dataset.ImagePositionPatient = [0, 0, index]
        dataset.save_as(folder / "dicom" / f"{index}.dcm")
    report("512×512×300 CT, DICOM", lambda: read_image(folder / "dicom"))
    report("  listing it", lambda: find_images([folder / "dicom"]))


def listings(folder: Path) -> None:
    png = io.BytesIO()
    PIL.Image.new("L", (8, 8)).save(png, "PNG")
    for kind in ("images", "masks"):
        (folder / "set" / kind).mkdir(parents=True)
        for index in range(10_000):
            (folder / "set" / kind / f"case_{index}.png").write_bytes(png.getvalue())
    report("listing 10,000 PNG images", lambda: find_images([folder / "set/images"]))
    report("  pairing them with 10,000 masks", lambda: read_dataset(folder / "set"))


if __name__ == "__main__":
    print("Synthetic files, read from the page cache; best of 3.")
    with tempfile.TemporaryDirectory() as scratch:
        for part in (photos, scans, listings):
            part(Path(scratch))
