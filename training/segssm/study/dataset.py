"""A study's approved masks, as training and evaluation read them."""

import hashlib
import os
import warnings
from pathlib import Path

import platformdirs

from segssm.errors import InputError, InputWarning
from segssm.io import Case, Dataset, write_mask
from segssm.study.database import reporting
from segssm.study.records import StudyCase
from segssm.study.study import Study


def training_dataset(path: str | Path) -> Dataset:
    """A snapshot of the approved masks with their parts; "test" is the held-out part.

    It works while a window has the study open, and later edits never change its files. A case
    whose image is missing or has changed is left out with a warning, and listed in `unpaired`.
    """
    with Study.open(path, read_only=True) as study:
        approved, cases, left_out = study.approved(), [], []
        if not approved:
            raise InputError(f"{study.folder}: no mask has been approved yet")
        for each in approved:
            case = each.case
            try:
                study.images.verify(case.id)
                mask = _mask_file(study, case)
            except InputError as error:
                warnings.warn(f"{case.name} is left out. {error}", InputWarning, stacklevel=2)
                left_out.append(case.image)
                continue
            cases.append(
                Case(case.name, case.image, mask, case.group, each.part, case.series, each.slices)
            )
        if not cases:
            raise InputError(
                f"{study.folder}: no approved case can be used; were the images moved?"
            )
        return Dataset(name=study.name, cases=cases, unpaired=left_out, classes=study.classes)


def _mask_file(study: Study, case: StudyCase) -> Path:
    """A photo's revision as it is, or a scan's slices put together once into a volume."""
    assert case.revision is not None and case.shape is not None
    if len(case.shape) == 2:
        study.masks.load(case.id, case.revision)  # Refuses a file that is not what was approved.
        return study.masks.files(case.id, case.revision)[0]
    revision = study.masks.history(case.id)[case.revision - 1]
    key = hashlib.sha256(repr((case.name, revision)).encode()).hexdigest()[:16]
    writable = os.access(study.folder, os.W_OK)
    cache = study.cache if writable else platformdirs.user_cache_path("napari-segssm", False)
    path = cache / "volumes" / f"{key}.nii.gz"
    if not path.exists():
        mask, image = study.masks.load(case.id, case.revision), study.images.read(case.id)
        assert mask is not None
        with reporting(cache, "write a scan's mask"):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_mask(path, mask, like=image, overwrite=True)
    return path
