"""The image files below a folder, without the litter."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from segssm.io.formats import split_suffix
from segssm.io.layout import natural_key

_LITTER_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "dicomdir", "@eadir", "$recycle.bin"}


@dataclass(eq=False)
class Entry:
    """A file or DICOM series, which may turn out to be an image or a mask."""

    path: Path
    # The folders between the root and `path`.
    folders: tuple[str, ...]
    stem: str
    suffix: str
    series: str | None = None
    patient: str | None = None


def is_litter(name: str) -> bool:
    lower = name.lower()
    return lower.startswith(".") or lower in _LITTER_NAMES or lower.endswith("_superpixels.png")


def walk(folder: Path, folders: tuple[str, ...] = ()) -> Iterator[Entry]:
    with os.scandir(folder) as listing:
        children = sorted(listing, key=lambda child: natural_key(child.name))
    for child in children:
        if is_litter(child.name):
            continue
        stem, suffix = split_suffix(child.name)
        if child.is_dir():
            yield from walk(folder / child.name, (*folders, child.name))
        elif suffix:
            yield Entry(folder / child.name, folders, stem, suffix)
