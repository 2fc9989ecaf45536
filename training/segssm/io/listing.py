"""Cases from files and folders. No pixels are read."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from segssm.errors import InputError
from segssm.io.case import Case
from segssm.io.formats import VOLUME_SUFFIXES, blaming, warn
from segssm.io.groups import GroupTable
from segssm.io.layout import folded, is_structural, place_of
from segssm.io.pairing import pair
from segssm.io.walking import Entry, file_entries, is_litter, walk

_UNSAFE = re.compile(
    r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)$)', re.I
)
_LONGEST_NAME_BYTES = 230


def find_images(paths: str | Path | Iterable[str | Path]) -> list[Case]:
    """The images in files and folders, in natural order, with their masks and groups if any."""
    return survey([paths] if isinstance(paths, str | Path) else paths)[0]


def mask_suffix(case: Case) -> str:
    """How the name of this case's mask should end."""
    is_scan = case.series or case.image.name.lower().endswith(VOLUME_SUFFIXES)
    return ".nii.gz" if is_scan else ".png"


def survey(
    paths: Iterable[str | Path], *, for_training: bool = False
) -> tuple[list[Case], list[Path]]:
    """Cases, and the masks that belong to none of them."""
    images: dict[tuple, tuple[Path, Entry, Entry | None]] = {}
    lone_masks: list[Path] = []
    for root, entries, named in _batches([Path(path) for path in paths]):
        pairing = pair(entries)
        # A file that was asked for by name is an image, unless it is another's mask.
        for image in pairing.images + (pairing.lone_masks if named else []):
            key = (os.path.normcase(os.path.abspath(image.path)), image.series)  # noqa: PTH100
            images.setdefault(key, (root, image, pairing.mask_of.get(image)))
        lone_masks += [] if named else [mask.path for mask in pairing.lone_masks]
    names = _unique_names([image for _, image, _ in images.values()])
    groups = _Groups()
    cases = [
        Case(
            name,
            image.path,
            mask.path if mask else None,
            groups.of(root, image, name),
            place_of(image.folders).part,
            image.series,
        )
        for name, (root, image, mask) in zip(names, images.values(), strict=True)
    ]
    groups.report_missing(refuse=for_training)
    return cases, lone_masks


def _batches(paths: list[Path]) -> list[tuple[Path, list[Entry], bool]]:
    """Each folder's entries, and the named files of each folder, to be paired among themselves."""
    folders: dict[Path, list[Entry]] = {}
    files: dict[Path, list[Path]] = {}
    order: dict[tuple[Path, bool], None] = {}
    for path in dict.fromkeys(paths):
        if path.is_dir():
            with blaming(path):
                folders[path] = walk(path)
            order[path, False] = None
        elif not path.exists():
            raise InputError(f"{path}: there is no such file or folder")
        elif len(paths) == 1 or not is_litter(path.name):
            files.setdefault(path.parent, []).append(path)
            order[path.parent, True] = None
    return [
        (root, file_entries(files[root], (), named=True) if named else folders[root], named)
        for root, named in order
    ]


def _unique_names(images: list[Entry]) -> list[str]:
    """Stems, extended by folders, then suffix, then a number, wherever two would be one file."""

    def folders(image: Entry) -> list[str]:
        return [part for part in image.path.absolute().parts[1:-1] if place_of((part,)).key]

    def with_folders(count: int) -> Callable[[Entry], str]:
        return lambda image: "_".join([*folders(image)[-count:], image.stem])

    def with_suffix(image: Entry) -> str:
        return f"{image.stem}_{image.suffix[1:].replace('.', '_')}"

    names = [_safe(image.stem) for image in images]
    rivals: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        rivals.setdefault(folded(name), []).append(index)
    for indices in (indices for indices in rivals.values() if len(indices) > 1):
        ways = [with_suffix, *(with_folders(count) for count in range(1, 5))]
        if len({images[index].path.parent for index in indices}) > 1:
            ways = ways[1:] + ways[:1]
        options = ([_safe(way(images[index])) for index in indices] for way in ways)
        best = max(options, key=lambda option: len({folded(name) for name in option}))
        for index, name in zip(indices, best, strict=True):
            names[index] = name
    taken, seen = {folded(name) for name in names}, set()
    for index, name in enumerate(names):
        if folded(name) in seen:
            number = 2
            while folded(f"{name}_{number}") in taken:
                number += 1
            names[index] = f"{name}_{number}"
            taken.add(folded(names[index]))
        seen.add(folded(name))
    return names


def _safe(name: str) -> str:
    return _UNSAFE.sub("_", name).encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore") or "_"


class _Groups:
    """Looks each image up in the nearest groups.csv."""

    def __init__(self) -> None:
        self._nearest: dict[tuple, tuple[GroupTable, tuple[str, ...]] | None] = {}
        self._used: set[Path] = set()
        self._missing: Counter[Path] = Counter()
        self._example: dict[Path, str] = {}

    def of(self, root: Path, image: Entry, name: str) -> str | None:
        found = self._table(root, image.folders)
        if not found:
            return image.patient
        table, folders = found
        group = table.group_of(folders, image.stem, image.suffix, name) or image.patient
        if group is None:
            self._missing[table.path] += 1
            self._example.setdefault(table.path, image.stem)
        else:
            self._used.add(table.path)
        return group

    def report_missing(self, *, refuse: bool) -> None:
        for path, count in self._missing.items():
            if refuse and path not in self._used:
                raise InputError(
                    f"{path}: it names none of the images, such as {self._example[path]}"
                )
            warn(path, f"it gives no group for {count} images, such as {self._example[path]}")

    def _table(
        self, root: Path, folders: tuple[str, ...]
    ) -> tuple[GroupTable, tuple[str, ...]] | None:
        if (root, folders) not in self._nearest:
            folder = root.joinpath(*folders).absolute()
            tables = [folder / name for name in ("groups.csv", "Groups.csv", "groups.CSV")]
            found: tuple[GroupTable, tuple[str, ...]] | None = None
            if path := next((table for table in tables if table.is_file()), None):
                found = GroupTable(path), ()
            elif folders or (is_structural(folder.name) and folder.parent != folder):
                # A table also covers its dataset's "images" or "train" when only that is opened.
                above = self._table(root if folders else folder.parent, folders[:-1])
                found = above and (above[0], (*above[1], folder.name))
            self._nearest[root, folders] = found
        return self._nearest[root, folders]
