"""The image files and DICOM series below a folder, without the litter."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from segssm.io.formats import DICOM_SUFFIXES, first_bytes, looks_like_dicom, split_suffix, warn
from segssm.io.layout import natural_key

_LITTER_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "dicomdir", "@eadir", "$recycle.bin"}
_LITTER_ENDINGS = ("_superpixels.png", ".csv", ".json")
# A study often lies among its images, and holds masks and thumbnails of its own.
_STUDY_DATABASE = "study.sqlite"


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
    # For a DICOM segmentation, the series that it was drawn on.
    segments: str | None = None


def is_litter(name: str) -> bool:
    lower = name.lower()
    return lower.startswith(".") or lower in _LITTER_NAMES or lower.endswith(_LITTER_ENDINGS)


def walk(root: Path) -> list[Entry]:
    entries: list[Entry] = []
    for folder, folders, names in _folders(root):
        entries += file_entries([folder / name for name in names], folders, named=False)
    return entries


def dicom_files(root: Path, *, deep: bool) -> Iterator[Path]:
    for folder, _, names in _folders(root):
        yield from (folder / name for name in names if _is_dicom(folder / name))
        if not deep:
            return


def file_entries(files: list[Path], folders: tuple[str, ...], *, named: bool) -> list[Entry]:
    """Entries for files of one folder. Those asked for by name are kept, whatever they are."""
    entries, dicoms = [], []
    for file in files:
        stem, suffix = split_suffix(file.name)
        if (not suffix or suffix in DICOM_SUFFIXES) and _is_dicom(file):
            dicoms.append(file)
        elif suffix or named:
            entries.append(Entry(file, folders, stem, suffix))
    return entries + _dicom_entries(dicoms, folders, named) if dicoms else entries


def _folders(root: Path) -> Iterator[tuple[Path, tuple[str, ...], list[str]]]:
    """Each folder, the way to it from `root`, and its files' names, all in natural order."""

    def skip(error: OSError) -> None:
        if error.filename == str(root):
            raise error
        warn(error.filename, f"skipped: {error.strerror}")

    seen = set()
    for parent, subfolders, names in os.walk(root, onerror=skip, followlinks=True):
        folder = Path(parent)
        real = folder.resolve()
        if real in seen or _STUDY_DATABASE in names:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted((n for n in subfolders if not is_litter(n)), key=natural_key)
        names = sorted((name for name in names if not is_litter(name)), key=natural_key)
        yield folder, folder.relative_to(root).parts, names


def _is_dicom(file: Path) -> bool:
    if suffix := split_suffix(file.name)[1]:
        return suffix in DICOM_SUFFIXES
    try:
        return file.is_file() and looks_like_dicom(first_bytes(file, 132))
    except OSError:
        return False


def _dicom_entries(files: list[Path], folders: tuple[str, ...], named: bool) -> list[Entry]:
    from segssm.io.dicom_headers import read_header, series_among

    headers = [read_header(file) for file in files]
    folder = files[0].parent
    found = series_among(map(read_header, dicom_files(folder, deep=False)) if named else headers)
    stacks = Counter(series.path for series in found)
    numbers = Counter(series.headers[0].number for series in found)
    wanted = set(files)
    entries = []
    for series in found:
        first = series.headers[0]
        if wanted.isdisjoint(header.path for header in series.headers):
            continue
        if series.path == folder:
            stem = folders[-1] if folders else folder.resolve().name
            if stacks[folder] > 1:
                is_telling = first.number and numbers[first.number] == 1
                stem += f"_{first.number if is_telling else series.uid[-8:]}"
            entries.append(Entry(folder, folders[:-1], stem, "", series.uid, first.patient))
        else:
            stem, suffix = split_suffix(first.path.name)
            entries.append(Entry(first.path, folders, stem, suffix, series.uid, first.patient))
    uids = {series.uid for series in found}
    for header in headers:
        entry = Entry(header.path, folders, *split_suffix(header.path.name), None, header.patient)
        if header.content == "segmentation":
            entry.segments = header.series
        # A series answers for its own damaged slices when it is read.
        is_lone_wreck = header.content == "damaged" and header.series not in uids
        is_asked_for = header.content == "other" and named and len(files) == 1
        if header.content in ("photo", "segmentation") or is_lone_wreck or is_asked_for:
            entries.append(entry)
    return entries
