"""Which files are images, and which mask belongs to each."""

from collections import defaultdict
from dataclasses import dataclass

from segssm.io.formats import warn
from segssm.io.layout import mask_target, other_stems, place_of
from segssm.io.walking import Entry


@dataclass(frozen=True)
class Pairing:
    images: list[Entry]
    mask_of: dict[Entry, Entry]
    lone_masks: list[Entry]


def pair(entries: list[Entry]) -> Pairing:
    """Match by name, never by position. Where two files could be meant, neither is taken."""
    candidates = [entry for entry in entries if not _is_certain_mask(entry)]
    index = _ImageIndex(candidates)
    not_images = set(entries) - set(candidates)
    claims: dict[Entry, list[Entry]] = defaultdict(list)
    masks = []
    for entry in entries:
        owners = index.owners(entry, is_mask=entry in not_images)
        if owners or entry in not_images:
            masks.append(entry)
        if len(owners) == 1:
            claims[owners[0]].append(entry)
        elif owners:
            warn(entry.path, f"not used: it could be the mask of {_names(owners)}")
    not_images.update(masks)
    images = [entry for entry in candidates if entry not in not_images]
    mask_of = {}
    for image in images:
        if len(claims[image]) == 1:
            mask_of[image] = claims[image][0]
        elif claims[image]:
            warn(image.path, f"no mask is used: it could be {_names(claims[image])}")
    used = set(mask_of.values())
    return Pairing(images, mask_of, [mask for mask in masks if mask not in used])


def _is_certain_mask(entry: Entry) -> bool:
    target = mask_target(entry.stem)
    return place_of(entry.folders).holds_masks or bool(target and target[1])


def _names(entries: list[Entry]) -> str:
    return " or ".join(str(entry.path) for entry in entries[:3])


class _ImageIndex:
    def __init__(self, images: list[Entry]) -> None:
        self._exact: dict[tuple, list[Entry]] = defaultdict(list)
        self._loose: dict[tuple, list[Entry]] = defaultdict(list)
        for image in images:
            key, stem = place_of(image.folders).key, image.stem.casefold()
            self._exact[key, stem].append(image)
            aliases = [*other_stems(stem), stem + image.suffix, f"{stem}_{image.suffix[1:]}"]
            for alias in aliases if mask_target(stem) else [*aliases, ""]:
                self._loose[key, alias].append(image)

    def owners(self, entry: Entry, *, is_mask: bool) -> list[Entry]:
        """The images that `entry` could be the mask of."""
        target = mask_target(entry.stem)
        stems = ([entry.stem.casefold()] if is_mask else []) + ([target[0]] if target else [])
        key = place_of(entry.folders).key
        for table in (self._exact, self._loose):
            for stem in stems:
                if found := [image for image in table.get((key, stem), ()) if image is not entry]:
                    return found
        return []
