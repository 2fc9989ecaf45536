"""Opening a large study, and saving, measuring and scoring large masks.

python benchmarks/study.py
"""

import statistics
import tempfile
import time
from itertools import count
from pathlib import Path

import nibabel
import numpy as np
import PIL.Image

from segssm.evaluation.measurements import measure
from segssm.evaluation.scores import score_case
from segssm.io import Case
from segssm.study import Study


def report(title, action, repeats=5):
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    print(f"{title:48}{1000 * statistics.median(seconds):8.0f} ms")


def ellipsoid(shape, radius):
    axes = np.ogrid[tuple(slice(-1, 1, side * 1j) for side in shape)]
    return (sum(axis.astype(np.float32) ** 2 for axis in axes) < radius**2).view(np.uint8)


def many_cases(folder):
    (folder / "many").mkdir()
    PIL.Image.new("RGB", (8, 8)).save(folder / "small.png")
    content = (folder / "small.png").read_bytes()
    for number in range(10_000):
        (folder / "many" / f"{number}.png").write_bytes(content)
    with Study.create(folder / "large", kind="dermoscopy") as study:
        report("10,000 cases: add", lambda: study.add([folder / "many"]), repeats=1)

    def open_and_list():
        with Study.open(folder / "large") as study:
            assert len(study.cases()) == 10_000

    report("10,000 cases: open and list", open_and_list)


def one_case(title, study, path, radius):
    (case,) = study.add([path]).cases
    image = study.images.read(case)
    truth, mask = ellipsoid(image.shape, radius), ellipsoid(image.shape, radius * 1.05)
    study.masks.save_draft(case, mask, model="benchmark")
    pixels = count(mask.size // 2)

    def edit():
        mask.flat[next(pixels)] ^= 1
        study.masks.save_edit(case, mask)

    report(f"{title}: save an edit", edit)
    report(f"{title}: load the mask", lambda: study.masks.load(case))
    report(f"{title}: measure", lambda: measure(truth, image))
    report(f"{title}: all scores", lambda: score_case(Case(title, path), image, mask, truth, [1]))


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        many_cases(folder)
        PIL.Image.new("RGB", (4000, 3000), "tan").save(folder / "photo.jpg")
        voxels = np.zeros((512, 512, 200), np.int16)
        nibabel.Nifti1Image(voxels, np.diag([0.8, 0.8, 2, 1])).to_filename(folder / "scan.nii")
        with Study.create(folder / "study", kind="other") as study:
            one_case("12 megapixels", study, folder / "photo.jpg", 0.6)
            one_case("512×512×200 scan", study, folder / "scan.nii", 0.3)


if __name__ == "__main__":
    main()
