"""How much of the drafts' error lies in the fifth of cases that "most useful next" puts first.

python benchmarks/ordering.py FOLDER [--model dermoscopy]

FOLDER holds images and masks that the model has not learnt from. They go through a study, as in
the window. The uncertainty score was chosen on ISIC 2017's validation folder.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from segssm.evaluation.metrics import dice
from segssm.improve.drafting import refresh_drafts
from segssm.improve.ordering import most_useful_first
from segssm.io import read_dataset, read_mask
from segssm.study import Study


def concentration(errors):
    """The first fifth's share of the error, over its share of the cases."""
    return errors[: round(len(errors) / 5)].mean() / errors.mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="dermoscopy")
    arguments = parser.parse_args()
    masks = {case.image.resolve(): case.mask for case in read_dataset(arguments.folder).cases}

    with tempfile.TemporaryDirectory() as folder, Study.create(folder, kind="other") as study:
        model = study.models.add(arguments.model)
        study.models.adopt(model.name)
        study.add(masks, masks=False)
        assert not refresh_drafts(study, new=True).problems
        cases = most_useful_first(study.cases(), model.name)
        errors = np.array(
            [1 - dice(study.masks.load(c.id), read_mask(masks[c.image]), [1]) for c in cases]
        )

    draws = np.sort(np.random.default_rng(0).integers(len(errors), size=(2000, len(errors))))
    low, high = np.percentile([concentration(errors[drawn]) for drawn in draws], [2.5, 97.5])
    agreement = spearmanr([case.uncertainty for case in cases], errors).statistic
    print(f"{model.name} on {len(errors)} cases: mean Dice {1 - errors.mean():.4f}")
    print(
        f"The first fifth holds {concentration(errors):.2f} times its share of the error "
        f"(95% interval {low:.2f} to {high:.2f})"
    )
    print(f"A perfect order would give {concentration(np.sort(errors)[::-1]):.2f}")
    print(f"Rank correlation of uncertainty and error: {agreement:.2f}")


if __name__ == "__main__":
    main()
