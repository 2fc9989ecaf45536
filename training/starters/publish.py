"""Turn a finished run into a starter: compress it, score it, and complete its card.

python training/starters/publish.py RUN DATA...
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import yaml

import segssm
from segssm.evaluation.evaluate import evaluate
from segssm.evaluation.predictions import ModelPredictions
from segssm.fit.sources import load_source
from segssm.fit.splits import select_cases
from segssm.inference.model import Model
from segssm.inference.model_file import STARTERS, SUFFIX

HERE = Path(__file__).parent


def mean_dice(model: Model, data: str, split: str) -> tuple[float, int]:
    dataset = load_source(data)
    cases = select_cases(dataset, split)
    result = evaluate(replace(dataset, cases=cases), ModelPredictions(model))
    return result.summary()["mean"]["dice"], len(cases)


def main(run: str, *folders: str) -> None:
    exact = segssm.load_model(Path(run, "model.safetensors"))
    name = exact.card.name
    target, split = STARTERS / f"{name}{SUFFIX}", HERE / "splits" / f"{name}.json"
    shutil.copy(Path(run, "split.json"), split)
    exact.save(target, compress=True)
    compressed, scores = segssm.load_model(target), {}
    for data in folders:
        before, after = (mean_dice(each, data, f"{split}:val")[0] for each in (exact, compressed))
        print(f"{data}: validation Dice {before:.4f}, and {after:.4f} compressed")
        dice, count = mean_dice(compressed, data, f"{split}:test")
        scores[f"mean Dice on {count} held-out cases of {Path(data).name}"] = round(dice, 4)
    # Public groups such as "patient022" would be mistaken for users' own patients.
    lineage = exact.card.lineage.model_copy(update={"groups": ()})
    failures = yaml.safe_load((HERE / "known_failures.yaml").read_bytes())[name]
    update = {"scores": scores, "lineage": lineage, "known_failures": tuple(failures)}
    exact.card = exact.card.model_copy(update=update)
    exact.save(target, compress=True)
    print(exact.card.describe())


if __name__ == "__main__":
    main(*sys.argv[1:])
