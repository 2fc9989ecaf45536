"""From a model that never saw a tongue to BioHit's, with 20 approved cases and five minutes.

python benchmarks/finetune.py [--model dermoscopy] [--minutes 5] [--tuning] [--set NAME=VALUE]

It takes the button's own path: a study, its job and its comparison. Of the 20 cases the study
holds some out, so fewer are trained on. The recipe was chosen on the --tuning cases, which the
reported figure leaves out.
"""

import argparse
import random
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from segssm.evaluation.evaluate import evaluate
from segssm.evaluation.predictions import ModelPredictions
from segssm.improve import job
from segssm.improve.decisions import fresh_comparison
from segssm.improve.planning import Options
from segssm.improve.standing import Standing
from segssm.inference.model import load_model
from segssm.io import read_dataset, read_mask
from segssm.study import Study

INVERTED = {"266", "278", "284"}
APPROVED, TUNING = 20, 40


def divide(folder):
    """The cases to approve, those for choosing the recipe, and those for the reported figure."""
    dataset = read_dataset(folder)
    cases = [case for case in dataset.cases if case.name not in INVERTED]
    random.Random(0).shuffle(cases)
    parts = cases[:APPROVED], cases[APPROVED : APPROVED + TUNING], cases[APPROVED + TUNING :]
    return [replace(dataset, cases=part) for part in parts]


def approved_study(folder, dataset, model):
    study = Study.create(folder, kind="tongue")
    if model:
        study.models.adopt(study.models.add(model).name)
    study.add([case.image for case in dataset.cases], masks=False)
    masks = {case.name: case.mask for case in dataset.cases}
    for case in study.cases():
        study.masks.approve(case.id, read_mask(masks[case.name]))
    return study


def report(title, model, dataset):
    scored = evaluate(dataset, ModelPredictions(load_model(model, device="cpu"))).cases
    assert not any(each.seen for each in scored)
    dice = [each.scores["dice"] for each in scored]
    print(
        f"{title}: mean Dice {statistics.fmean(dice):.4f}, median {statistics.median(dice):.4f}, "
        f"worst {min(dice):.4f}, on {len(dice)} other cases"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=Path(__file__).parents[2] / "shared/data/biohit"
    )
    parser.add_argument("--model", default="dermoscopy", help="empty for a study without one")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--tuning", action="store_true", help="score the tuning cases instead")
    parser.add_argument("--set", action="append", default=[], dest="settings")
    arguments = parser.parse_args()
    approved, tuning, final = divide(arguments.data)
    scored = tuning if arguments.tuning else final
    options = Options(minutes=arguments.minutes, device="cpu", settings=tuple(arguments.settings))

    with (
        tempfile.TemporaryDirectory() as folder,
        approved_study(Path(folder) / "study", approved, arguments.model) as study,
    ):
        began = time.monotonic()
        round_ = job.improve(study, options)
        try:
            while (standing := Standing.read(study.folder)).is_running:
                time.sleep(2)
        finally:
            job.cancel(study.folder)
        if standing.state != "done":
            raise SystemExit(standing.describe())
        parts = [each.part for each in study.approved()]
        print(
            f"{parts.count('train')} training, {parts.count('val')} validation and "
            f"{parts.count('test')} held-out cases; {standing.records[-1]['step']} steps; "
            f"{time.monotonic() - began:.0f} s from the button to the verdict"
        )
        comparison = fresh_comparison(study, round_)
        print(comparison.headline, comparison.figures)
        if arguments.model:
            report("Before", arguments.model, scored)
        report("After", round_.candidate, scored)


if __name__ == "__main__":
    main()
