"""A study's training cases as an anonymous folder that trains anywhere."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image

from segssm.errors import InputError
from segssm.fit.corpus import Entry
from segssm.fit.manifest import write_manifest
from segssm.fit.recipe_file import recipe_text
from segssm.improve.kinship import kindred
from segssm.improve.planning import Options, plan_training
from segssm.improve.snapshot import trainable_dataset
from segssm.io import Case, read_image, read_mask, write_mask
from segssm.io.nifti import write_bare_nifti
from segssm.study import Study
from segssm.study.database import reporting
from segssm.study.naming import unique_name

_INSTRUCTIONS = """\
Approved masks from a napari-segssm study, without file names or headers. Text that is part of a
picture, and a face, are still there to be seen. The held-out cases stayed with the study.

Install napari-segssm, and in this folder run:

    {command}

Add --minutes N or --epochs N to set the length. Then take run/model.safetensors back, and choose
"Bring a model back" in the Improve tab, or run:

    segssm study compare STUDY model.safetensors
"""


@dataclass(frozen=True)
class Bundle:
    folder: Path
    cases: int
    # Approved cases that are unreadable, or copies of a held-out picture.
    left_out: int
    # What to run in `folder`.
    command: str


def export_bundle(
    study: Study,
    folder: str | Path,
    options: Options | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
) -> Bundle:
    """Write a new `folder`, whole or not at all.

    Pixels are kept exactly, so that the study recognises what the returning model has seen.
    """
    folder = Path(folder).expanduser().absolute()
    if folder.exists():
        raise InputError(f"{folder}: it exists; choose a new folder for the bundle")
    recipe, parent = plan_training(study, options or Options(minutes=None))
    dataset, report = trainable_dataset(study), progress or (lambda done, total: None)
    count = len(dataset.cases)
    units = kindred(dataset.cases, lambda done, _: report(done, 2 * count))
    units = [unit for unit in units if all(entry.case.part != "test" for entry in unit)]
    if not units:
        raise InputError(f"{study.folder}: no case is left to train on besides the held-out ones")
    command = "segssm train . --recipe recipe.yaml --out run"
    command += " --init parent.safetensors" if parent else ""

    with reporting(folder, "write the bundle"):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".bundle-", dir=folder.parent) as temporary:
            stage, taken = Path(temporary) / "bundle", set[str]()
            cases: list[Case] = []
            (stage / "images").mkdir(parents=True)
            # Names and order come from the pixels, and so say nothing that the pixels do not.
            for unit in sorted(
                (sorted(unit, key=_hash) for unit in units), key=lambda u: _hash(u[0])
            ):
                for entry in unit:
                    report(count + len(cases), 2 * count)
                    case = _write_case(stage, entry.case, unique_name(_hash(entry), taken))
                    grouped = entry.case.group or len(unit) > 1
                    cases.append(replace(case, group=_hash(unit[0]) if grouped else None))
            write_manifest(stage, replace(dataset, cases=cases))
            (stage / "recipe.yaml").write_text(recipe_text(recipe), "utf-8")
            (stage / "README.txt").write_text(_INSTRUCTIONS.format(command=command), "utf-8")
            if parent:
                shutil.copyfile(parent.path, stage / "parent.safetensors")
            stage.rename(folder)
    wanted = sum(case.part != "test" for case in dataset.cases) + len(dataset.unpaired)
    return Bundle(folder, len(cases), wanted - len(cases), command)


def _hash(entry: Entry) -> str:
    return entry.summary.fingerprint


def _write_case(folder: Path, case: Case, name: str) -> Case:
    assert case.mask
    image = read_image(case.image, series=case.series)
    mask = read_mask(case.mask, like=image)
    file = name + (".nii.gz" if image.is_volume else ".png")
    image_path, mask_path = folder / "images" / file, folder / "masks" / file
    if image.affine is None:
        PIL.Image.fromarray(image.pixels).save(image_path, compress_level=1)
        write_mask(mask_path, mask)
    else:
        # Without the scanner's table position, by which the scan could be looked up.
        affine = image.affine * [1, 1, 1, 0] + np.diag([0, 0, 0, 1])
        if case.slices is not None:
            mask[~np.isin(np.arange(len(mask)), case.slices)] = 0
        mask_path.parent.mkdir(exist_ok=True)
        write_bare_nifti(image_path, image.pixels, affine)
        write_bare_nifti(mask_path, mask, affine)
    return Case(name, image_path, mask_path, part=case.part, slices=case.slices)
