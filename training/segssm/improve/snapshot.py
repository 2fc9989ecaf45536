"""The approved masks as they were when a round began, whatever is edited afterwards."""

import shutil
import warnings
from dataclasses import replace
from pathlib import Path

from segssm.errors import InputError, InputWarning
from segssm.fit.manifest import read_manifest, write_manifest
from segssm.fit.splits import read_split
from segssm.improve.readiness import shortfall
from segssm.improve.rounds import Round
from segssm.io import Dataset
from segssm.study import Study, training_dataset

# Not the study's name, which may be a patient's, or that of a dataset which recipes credit.
DATASET_NAME = "study"


def approved_dataset(study: Study) -> Dataset:
    """The cases whose images cannot be read are in `unpaired`."""
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return replace(training_dataset(study.folder), name=DATASET_NAME)


def trainable_dataset(study: Study) -> Dataset:
    if lack := shortfall(study):
        raise InputError(f"{study.folder}: too few approved masks. {lack}")
    return approved_dataset(study)


def write_snapshot(folder: Path, dataset: Dataset) -> None:
    """Masks are copied. Images are not, since they are large and a study never changes them."""
    folder.mkdir()
    cases = []
    for index, case in enumerate(dataset.cases):
        assert case.mask
        copy = shutil.copyfile(case.mask, folder / f"{index:05}{''.join(case.mask.suffixes)}")
        cases.append(replace(case, mask=copy))
    write_manifest(folder, replace(dataset, cases=cases))


def follow_images(folder: Path, study: Study) -> None:
    """Point a snapshot at where the study's images are now."""
    dataset, images = read_manifest(folder), {case.name: case.image for case in study.cases()}
    cases = [replace(case, image=images[case.name]) for case in dataset.cases]
    write_manifest(folder, replace(dataset, cases=cases))


def left_out(round_: Round) -> list[str]:
    """The approved cases that training should have learnt from, but would not."""
    if not round_.run.split.exists():
        return []
    parts = read_split(round_.run.split)[DATASET_NAME]
    used = {name for names in parts.values() for name in names}
    cases = read_manifest(round_.snapshot).cases
    return [case.name for case in cases if case.part != "test" and case.name not in used]
