"""Dataset folders, as their publishers lay them out."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from segssm.errors import InputError
from segssm.io.case import Case
from segssm.io.consistency import check_colours
from segssm.io.formats import blaming
from segssm.io.listing import survey


@dataclass(frozen=True)
class Dataset:
    name: str
    # Each has a mask.
    cases: list[Case]
    # Images without a mask, and masks without an image.
    unpaired: list[Path] = field(default_factory=list)
    # Names by label, without background, where the dataset gives them.
    classes: dict[int, str] = field(default_factory=dict)


def read_dataset(folder: str | Path) -> Dataset:
    """Pair a folder's images with their masks."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    found, lone_masks = survey([folder], for_training=True)
    cases = [case for case in found if case.mask]
    if not cases:
        raise InputError(
            f"{folder}: no image has a mask (found {len(found)} images and {len(lone_masks)} "
            "masks); put them in images/ and masks/ under the same names"
        )
    check_colours([case.mask for case in cases if case.mask])
    unpaired = [case.image for case in found if not case.mask] + lone_masks
    return Dataset(folder.resolve().name, cases, unpaired, _classes(folder / "dataset.json"))


def _classes(path: Path) -> dict[int, str]:
    if not path.is_file():
        return {}
    with blaming(path):
        description = json.loads(path.read_bytes())
        labels = description.get("labels") if isinstance(description, dict) else None
        classes = {}
        # Decathlon maps numbers to names, and nnU-Net names to numbers or to unions of them.
        for key, value in labels.items() if isinstance(labels, dict) else ():
            number, name = (key, value) if key.isdecimal() else (value, key)
            if isinstance(number, list) and len(number) == 1:
                number = number[0]
            if str(number).isdecimal() and int(number):
                classes[int(number)] = str(name)
        return dict(sorted(classes.items()))
