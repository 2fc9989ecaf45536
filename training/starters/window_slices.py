"""Give BTCV's slices the soft-tissue window that scans get.

Each was published as a picture stretched over its own range, so its Hounsfield units are estimated
from air and fat. Patients who are also among the volumes are left out, and so cannot leak.

    python training/starters/window_slices.py abdomen-slices spleen-volumes OUT/abdomen-slices
"""

import csv
import sys
from pathlib import Path

import numpy as np
import PIL.Image
from scipy import ndimage

import segssm
from segssm.fit.recipe_file import load_recipe
from segssm.fit.sources import load_source
from segssm.inference.preprocessing import resize_plane

AIR, FAT = -1000, -105


def hounsfield(grey: np.ndarray) -> np.ndarray:
    rows, columns = np.indices(grey.shape) / len(grey) - 0.5
    # Beyond the scanner's circle lies padding, which may be far darker than air.
    scanned = np.hypot(rows, columns) < 0.48
    air, tissue = np.percentile(grey[scanned], [8, 90])
    body = ndimage.binary_erosion(scanned & (grey > air + 0.6 * (tissue - air)), iterations=3)
    fat = np.percentile(grey[body], 8)
    return FAT + (grey - fat) * (FAT - AIR) / (fat - air)


def main(slices: Path, volumes: Path, out: Path) -> None:
    preprocessing = load_recipe("ct-spleen").preprocessing
    taken = {case.name for case in load_source(volumes).cases}
    cases = [case for case in load_source(slices).cases if case.group not in taken]
    for folder in ("images", "masks"):
        (out / "train" / folder).mkdir(parents=True)
    for case in cases:
        grey = segssm.read_image(case.image).pixels.mean(-1)
        picture = resize_plane(hounsfield(grey), preprocessing, grey.shape)
        PIL.Image.fromarray(picture).save(out / "train/images" / f"{case.name}.png")
        segssm.write_mask(out / "train/masks" / f"{case.name}.png", segssm.read_mask(case.mask))
    with (out / "groups.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("case", "group"), *((c.name, c.group) for c in cases)])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
