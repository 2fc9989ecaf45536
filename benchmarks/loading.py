"""What loading and augmentation cost in training, and whether memory grows with the data.

python benchmarks/loading.py [--only time memory] [--recipe dermoscopy] [--images 200]
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw

from segssm.fit.batches import Batches
from segssm.fit.corpus import read_corpus
from segssm.fit.learner import Learner
from segssm.fit.recipe_file import load_recipe
from segssm.fit.samples import SampleStore
from segssm.fit.sources import load_source
from segssm.fit.team import join_team
from segssm.networks.build import build_network


def write_photos(folder, count, size):
    """Grainy JPEGs of random colours, each with an ellipse for a mask."""
    rng = np.random.default_rng(0)
    grain = rng.integers(0, 16, (size[1], size[0], 3), np.uint8)
    for kind in ("images", "masks"):
        (folder / kind).mkdir(parents=True)
    for index in range(count):
        colours = PIL.Image.fromarray(rng.integers(0, 240, (6, 8, 3), np.uint8))
        photo = np.asarray(colours.resize(size, PIL.Image.Resampling.NEAREST)) + grain
        PIL.Image.fromarray(photo).save(folder / "images" / f"{index}.jpg", quality=90)
        mask = PIL.Image.new("L", size)
        corners = rng.uniform([0.1, 0.1, 0.6, 0.6], [0.4, 0.4, 0.9, 0.9]) * (*size, *size)
        PIL.ImageDraw.Draw(mask).ellipse(corners.tolist(), 255)
        mask.save(folder / "masks" / f"{index}.png", compress_level=1)
    return folder


def measure(folder, recipe_name, steps):
    """Read `folder` as a run does, and serve an epoch or take `steps` steps."""
    recipe = load_recipe(recipe_name, ["classes={1: target}"])
    with join_team("auto") as team:
        store = SampleStore(recipe.preprocessing.kept_size, folder)
        start = time.perf_counter()
        entries = read_corpus([load_source(folder)], recipe, store, team, lambda *_: None)
        figures = {"decode": (time.perf_counter() - start) / len(entries)}
        batches = Batches(store, recipe, team.device)
        order = np.arange(max(len(entries), steps * recipe.batch_size)) % len(entries)
        outputs = 1 if recipe.activation == "sigmoid" else 2
        learner = steps and Learner(build_network(recipe.network, outputs), recipe, team)
        loading, learning = [], []
        for place in range(0, len(order), recipe.batch_size):
            start = time.perf_counter()
            images, targets = batches.augmented(order[place : place + recipe.batch_size], 0, place)
            images[0, 0, 0, 0].item()  # Waits for a GPU.
            loading.append(time.perf_counter() - start)
            if learner:
                start = time.perf_counter()
                learner.step(images, targets, None, 1e-4, place).item()
                learning.append(time.perf_counter() - start)
    # Linux counts kilobytes, and macOS bytes.
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return figures | {
        "load": statistics.mean(loading[1:]),
        "learn": statistics.mean(learning[1:] or [0]),
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit,
        "epochs": recipe.epochs,
        "batch": recipe.batch_size,
    }


def in_new_process(folder, recipe, steps):
    words = [sys.executable, __file__, "--recipe", recipe, "--measure", folder, str(steps)]
    return json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=["time", "memory"], choices=["time", "memory"])
    parser.add_argument("--recipe", default="dermoscopy")
    parser.add_argument("--images", type=int, default=200)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        folder, steps = arguments.measure
        print(json.dumps(measure(Path(folder), arguments.recipe, int(steps))))
        return
    with tempfile.TemporaryDirectory() as temporary:
        if "time" in arguments.only:
            folder = write_photos(Path(temporary, "large"), 8, (4000, 3000))
            found = in_new_process(folder, arguments.recipe, 7)
            step = found["load"] + found["learn"]
            once = found["decode"] * found["batch"] / found["epochs"]
            print(f"12-megapixel photos, {arguments.recipe}, batch {found['batch']}")
            print(f"  a step: {1000 * step:.0f} ms")
            load = found["load"]
            print(f"  loading and augmenting: {1000 * load:.1f} ms, {load / step:.1%}")
            print(f"  decoding, once per run: {1000 * found['decode']:.0f} ms a photo")
            share = (found["load"] + once) / (step + once)
            print(f"  both, over {found['epochs']} epochs: {share:.1%}")
        if "memory" in arguments.only:
            print("Peak memory to read a dataset and serve one epoch, without the network")
            for count in (arguments.images, 10 * arguments.images):
                folder = write_photos(Path(temporary, str(count)), count, (320, 240))
                peak = in_new_process(folder, arguments.recipe, 0)["megabytes"]
                print(f"  {count} images: {peak:.0f} MB")


if __name__ == "__main__":
    main()
