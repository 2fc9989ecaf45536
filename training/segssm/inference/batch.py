"""From input files to mask files, going on past bad ones."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from segssm.ahead import map_ahead
from segssm.errors import InputError
from segssm.inference.preprocessing import resize_image
from segssm.io import Case, Image, find_images, mask_suffix, read_image, write_mask

if TYPE_CHECKING:
    from segssm.inference.draft import Draft
    from segssm.inference.model import Model

SCAN_FORMATS = ("nii.gz", "nrrd", "dcm")


@dataclass(frozen=True)
class Job:
    case: Case
    target: Path


def plan_masks(
    inputs: Sequence[Path], out: Path, *, scan_format: str = "nii.gz", overwrite: bool = False
) -> tuple[list[Job], list[InputError]]:
    """Which mask each input gets, and why some get none."""
    if scan_format not in SCAN_FORMATS:
        raise InputError(f"There is no scan format {scan_format!r}: use {', '.join(SCAN_FORMATS)}.")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: this is a file, but the masks need a folder.")
    missing = [path for path in inputs if not path.exists()]
    problems = [InputError(f"{path}: there is no such file or folder.") for path in missing]
    cases = find_images([path for path in inputs if path not in missing])
    if not cases and not problems:
        raise InputError(f"{', '.join(map(str, inputs))}: no images were found there.")
    sources = {_identity(case.image) for case in cases}
    jobs = []
    for case in cases:
        target = out / (case.name + mask_suffix(case).replace("nii.gz", scan_format))
        if target.exists() and _identity(target) in sources:
            problems.append(InputError(f"{target}: this is an input. Choose another --out."))
        elif target.exists() and not overwrite:
            problems.append(InputError(f"{target}: it exists. Use --overwrite to replace it."))
        else:
            jobs.append(Job(case, target))
    return jobs, problems


def write_masks(
    model: Model, jobs: Sequence[Job], *, flips: bool | None = None, overwrite: bool = False
) -> Iterator[InputError | None]:
    """Segment and save each job, and yield what went wrong with it, if anything."""
    failures: deque[InputError] = deque()
    in_flight: deque[tuple[Job, Image]] = deque()

    def read(job: Job) -> tuple[Job, Image, np.ndarray]:
        image = read_image(job.case.image, series=job.case.series)
        planes = resize_image(image, model.card.preprocessing)
        # Writing needs only the geometry, and a batch of full-size pixels can take gigabytes.
        return job, replace(image, pixels=np.broadcast_to(np.uint8(0), image.pixels.shape)), planes

    def readable() -> Iterator[tuple[np.ndarray, tuple[int, ...]]]:
        for reading in map_ahead(read, jobs):
            try:
                job, image, planes = reading.result()
            except InputError as error:
                failures.append(error)
            else:
                in_flight.append((job, image))
                yield planes, image.shape

    def write(result: tuple[Job, Image, Draft]) -> None:
        job, image, draft = result
        classes = model.card.classes
        write_mask(job.target, draft.mask, like=image, classes=classes, overwrite=overwrite)

    drafts = model.predict_resized(readable(), flips=flips)
    for writing in map_ahead(write, ((*in_flight.popleft(), draft) for draft in drafts)):
        try:
            writing.result()
        except InputError as error:
            yield error
        else:
            yield None
        while failures:
            yield failures.popleft()
    yield from failures


def _identity(path: Path) -> object:
    """Equal for two names of one file, through links and on disks that ignore case."""
    if not path.exists():
        return path
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
