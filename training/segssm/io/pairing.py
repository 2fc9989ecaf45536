"""Which files are images, and which mask belongs to each."""

import re
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from segssm.io.formats import GZIP_MAGIC, MASK_MARK, VOLUME_SUFFIXES, first_bytes, warn
from segssm.io.layout import folded, is_structural, mask_target, other_stems, place_of
from segssm.io.walking import Entry, file_entries

_CAMERA_SUFFIXES = (".jpg", ".jpeg", ".heic")
_MARKED_SUFFIXES = (".png", ".tif", ".tiff", *VOLUME_SUFFIXES)
_MASK_WORD = re.compile(r"(?<![a-z])(labels?|masks?|seg|segmentation)(?![a-z])", re.I)
_NRRD_BYTES = re.compile(rb"\ntype: (unsigned char|uchar|uint8)")
# The datatype and bitpix fields, for unsigned bytes.
_NIFTI_BYTES = b"\x02\0\x08\0"


@dataclass(frozen=True)
class Pairing:
    images: list[Entry]
    mask_of: dict[Entry, Entry]
    lone_masks: list[Entry]


def pair(entries: list[Entry]) -> Pairing:
    """Match by name, never by position. Where two files could be meant, neither is taken."""
    mask_folders = _mask_folders({entry.folders for entry in entries})
    masks = {entry for entry in entries if _is_certain_mask(entry, entry.folders in mask_folders)}
    index = _ImageIndex([entry for entry in entries if entry not in masks])
    claims: dict[Entry, list[Entry]] = defaultdict(list)
    for entry in entries:
        owners = index.owners(entry, is_mask=entry in masks)
        if owners:
            masks.add(entry)
        if len(owners) == 1:
            claims[owners[0]].append(entry)
        elif owners:
            warn(entry.path, f"not used: it could be the mask of {_names(owners)}")
    images = [entry for entry in entries if entry not in masks]
    mask_of = {}
    for image in images:
        if len(claims[image]) == 1:
            mask_of[image] = claims[image][0]
        elif claims[image]:
            warn(image.path, f"no mask is used: it could be {_names(claims[image])}")
    lone = masks - set(mask_of.values())
    return Pairing(images, mask_of, [entry for entry in entries if entry in lone])


def is_mask_file(path: Path) -> bool:
    """Whether a file that is opened by itself is a mask, by its name, folder or header."""
    entries = file_entries([path], (), named=True) if path.is_file() else []
    is_among_masks = _is_plain_mask_folder(path.parent.name)
    return any(
        _is_certain_mask(entry, is_among_masks)
        or (entry.suffix in VOLUME_SUFFIXES and _MASK_WORD.search(entry.stem))
        or _is_byte_volume(entry)
        for entry in entries
    )


def is_our_mask(path: Path) -> bool:
    return MASK_MARK.encode() in _header_bytes(path)


def _header_bytes(path: Path) -> bytes:
    """Empty for a file that cannot be read, which is reported when its pixels are wanted."""
    try:
        head = first_bytes(path, 4096)
        is_gzip = head.startswith(GZIP_MAGIC)
        return zlib.decompressobj(wbits=31).decompress(head, 1024) if is_gzip else head
    except OSError, zlib.error:
        return b""


def _mask_folders(paths: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """A folder "masks" holds masks, but "Polyp masks" only beside "Polyp images"."""
    with_images = {place_of(path).key for path in paths if not place_of(path).holds_masks}
    return {
        path
        for path in paths
        if place_of(path).holds_masks
        and (place_of(path).key in with_images or any(map(_is_plain_mask_folder, path)))
    }


def _is_plain_mask_folder(name: str) -> bool:
    return is_structural(name) and place_of((name,)).holds_masks


def _is_certain_mask(entry: Entry, is_among_masks: bool) -> bool:
    if entry.series:
        return False
    target = mask_target(entry.stem)
    if entry.segments is not None or is_among_masks or (target and target[1]):
        return True
    return entry.suffix in _MARKED_SUFFIXES and is_our_mask(entry.path)


def _is_byte_volume(entry: Entry) -> bool:
    """Hounsfield units do not fit in a byte, and labels do."""
    if entry.suffix not in VOLUME_SUFFIXES:
        return False
    head = _header_bytes(entry.path)
    return head[70:74] == _NIFTI_BYTES or bool(_NRRD_BYTES.search(head))


def _names(entries: list[Entry]) -> str:
    return " or ".join(str(entry.path) for entry in entries[:3])


class _ImageIndex:
    def __init__(self, images: list[Entry]) -> None:
        self._exact: dict[tuple, list[Entry]] = defaultdict(list)
        self._loose: dict[tuple, list[Entry]] = defaultdict(list)
        self._by_series: dict[str | None, list[Entry]] = defaultdict(list)
        for image in images:
            key, stem = place_of(image.folders).key, folded(image.stem)
            self._exact[key, stem].append(image)
            self._by_series[image.series].append(image)
            aliases = {*other_stems(stem), stem + image.suffix, f"{stem}_{image.suffix[1:]}"}
            for alias in aliases if mask_target(stem) else {*aliases, ""}:
                self._loose[key, alias].append(image)
            if image.series and not image.suffix:
                # A series is named for its folder, where its mask may lie among the slices.
                self._loose[place_of((*image.folders, image.stem)).key, ""].append(image)

    def owners(self, entry: Entry, *, is_mask: bool) -> list[Entry]:
        """The images that `entry` could be the mask of."""
        # A camera's "a_label.jpg" is more likely a photo of a label than the mask of "a".
        if entry.series or (not is_mask and entry.suffix in _CAMERA_SUFFIXES):
            return []
        if entry.segments and self._by_series.get(entry.segments):
            return self._by_series[entry.segments]
        stem = folded(entry.stem)
        target = mask_target(stem)
        stems = ([stem] if is_mask else []) + ([target[0]] if target else [])
        key = place_of(entry.folders).key
        for table in (self._exact, self._loose):
            for candidate in stems:
                found = dict.fromkeys(table.get((key, candidate), ()))
                if owners := [image for image in found if image is not entry]:
                    return owners
        # Tools name a scan's mask for its organ: "ct_spleen" beside "ct".
        scans = self._exact.get((key, stem.rpartition("_")[0]), [])
        if scans and _is_byte_volume(entry):
            return [scan for scan in scans if not _is_byte_volume(scan)]
        return []
