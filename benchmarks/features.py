"""Whole features, timed through the command line and Python on synthetic inputs.

python benchmarks/features.py [--model dermoscopy] [--images 1000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import segssm  # Before torch, whose threads it sets up.

# isort: split
import nibabel
import numpy as np
import PIL.Image
import torch

RANDOM = np.random.default_rng(0)


def timed(title, work, repeats=1):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"{title:<58}{np.median(seconds):8.3f} s", flush=True)
    return np.median(seconds)


def command(*arguments, **environment):
    line = [sys.executable, "-m", "segssm", *map(str, arguments)]
    return lambda: subprocess.run(
        line, env=os.environ | environment, check=True, capture_output=True
    )


def save_photo(path, width, height):
    """A dark, lumpy spot on grainy skin."""
    rows, columns = np.mgrid[-1:1:24j, -1:1:32j]
    spot = np.hypot(rows, columns) + RANDOM.normal(0, 0.05, rows.shape) < RANDOM.uniform(0.3, 0.6)
    small = np.where(spot[..., None], [110, 70, 50], [215, 175, 155]).astype(np.uint8)
    large = PIL.Image.fromarray(small).resize((width, height), PIL.Image.Resampling.BILINEAR)
    grain = RANDOM.integers(0, 12, (height, width, 1), dtype=np.uint8)
    PIL.Image.fromarray(np.asarray(large) + grain).save(path, quality=90)


def save_scan(path):
    rows, columns = np.mgrid[-1:1:512j, -1:1:512j]
    body = np.where(np.hypot(rows, columns) < 0.4, -60, 150).astype(np.int16)
    voxels = body[..., None] + RANDOM.integers(-20, 20, (512, 512, 300), dtype=np.int16)
    nibabel.Nifti1Image(voxels, np.diag([0.7, 0.7, 1.5, 1])).to_filename(path)


def start_up():
    timed("segssm --help", command("--help"), 5)
    code = (
        "import time, napari, napari.qt, napari.layers; napari.Viewer; t = time.perf_counter();"
        "import napari_segssm.workbench; print(time.perf_counter() - t)"
    )
    seconds = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3)]
    print(f"{'Importing the plugin, after napari':<58}{np.median(seconds):8.3f} s")


def one_photo(name, folder):
    photo, cache = folder / "large.jpg", str(folder / "kernels")
    save_photo(photo, 4000, 3000)
    arguments = "predict", photo, "--model", name, "--out", folder / "one", "--overwrite"
    timed("predict, 12 megapixels, cold kernel cache", command(*arguments, NUMBA_CACHE_DIR=cache))
    timed("predict, 12 megapixels, warm", command(*arguments, NUMBA_CACHE_DIR=cache), 3)
    model, image = segssm.load_model(name), segssm.read_image(photo)
    mask, out = model.predict(image).mask, folder / "mask.png"
    timed("Python: load_model", lambda: segssm.load_model(name), 3)
    timed("Python: read_image, 12 megapixels", lambda: segssm.read_image(photo), 5)
    timed("Python: predict(image).mask", lambda: model.predict(image).mask, 5)
    timed("Python: write_mask", lambda: segssm.write_mask(out, mask, overwrite=True), 5)


def many_photos(name, folder, count):
    images, masks = folder / "set" / "images", folder / "set" / "masks"
    images.mkdir(parents=True)
    for index in range(count):
        save_photo(images / f"{index}.jpg", 640, 480)
    model = segssm.load_model(name)
    batch = torch.randn(model.batch_size, 3, *model.card.preprocessing.size, device=model.device)
    with torch.no_grad():
        model.network(batch)
        bare = timed(
            f"The bare network, batch {len(batch)}", lambda: model.network(batch).cpu(), 15
        )
    looks = []
    model.network.register_forward_hook(lambda _, inputs, __: looks.append(len(inputs[0])))
    some = sorted(images.iterdir())[:50]
    list(model.predict_many(map(segssm.read_image, some)))
    bare *= sum(looks) / len(some) / len(batch)
    whole = timed(
        f"predict, {count} photos of 640×480",
        command("predict", images, "--model", name, "--out", masks),
    )
    print(f"  {bare * count / whole:.0%} of the bare rate for as many looks, start-up included")
    timed(f"evaluate, {count} masks", command("evaluate", images.parent, "--predictions", masks))


def one_scan(folder):
    save_scan(folder / "ct.nii.gz")
    arguments = "predict", folder / "ct.nii.gz", "--model", "ct-spleen", "--out", folder / "scan"
    timed("predict, CT of 512×512×300", command(*arguments))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="dermoscopy")
    parser.add_argument("--images", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        start_up()
        one_photo(options.model, Path(temporary))
        many_photos(options.model, Path(temporary), options.images)
        one_scan(Path(temporary))


if __name__ == "__main__":
    main()
