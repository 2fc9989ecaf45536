"""All the cases of a run, read from their datasets."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from segssm.errors import InputError
from segssm.fit.recipe import Recipe, Source
from segssm.fit.samples import SampleStore, Summary, decode_case
from segssm.io import Case, Dataset, mask_suffix
from segssm.io.reading import SOFT_TISSUE_WINDOW

if TYPE_CHECKING:
    from segssm.fit.team import Team

# Each thread holds one image at its full size.
_PHOTO_THREADS, _SCAN_THREADS = 8, 2


@dataclass(frozen=True, eq=False)
class Entry:
    dataset: str
    case: Case
    summary: Summary
    # Its places in the store.
    samples: range

    @property
    def group(self) -> str | None:
        """A scan is often named after the patient by which another dataset groups its slices."""
        return self.case.group or (self.case.name if self.summary.is_volume else None)


def read_corpus(
    datasets: Sequence[Dataset],
    recipe: Recipe,
    store: SampleStore,
    team: Team,
    progress: Callable[[int, int], None],
) -> list[Entry]:
    """Decode every case into `store`, and name all the unusable files at once."""
    window = recipe.preprocessing.window or SOFT_TISSUE_WINDOW
    preprocessing = recipe.preprocessing.model_copy(update={"window": window})

    def decode(job: tuple[str, Case]) -> tuple[Summary, np.ndarray] | str:
        try:
            return decode_case(job[1], preprocessing, source_of(recipe, job[0]).labels)
        except InputError as error:
            return str(error)

    jobs = [(dataset.name, case) for dataset in datasets for case in dataset.cases]
    has_scans = any(mask_suffix(case) != ".png" for _, case in jobs)
    cores = team.gather(os.process_cpu_count() or 1)
    threads = min(*cores, _SCAN_THREADS if has_scans else _PHOTO_THREADS)
    stride = threads * team.size * (1 if has_scans else 8)
    entries, problems = [], []
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(jobs), stride):
            progress(start, len(jobs))
            chunk = jobs[start : start + stride]
            shares = team.gather(list(pool.map(decode, chunk[team.rank :: team.size])))
            for index, (name, case) in enumerate(chunk):
                result = shares[index % team.size][index // team.size]
                if isinstance(result, str):
                    problems.append(result)
                else:
                    entries.append(Entry(name, case, result[0], store.append(result[1])))
    if problems:
        raise InputError(f"{len(problems)} of {len(jobs)} cases are unusable: {listed(problems)}")
    return entries


def source_of(recipe: Recipe, dataset: str) -> Source:
    return recipe.data.sources.get(dataset, Source())


def listed(items: Sequence[object], most: int = 5) -> str:
    """The first few items for a one-line message, and how many more there are."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(str(item) for item in items[:most]) + more
