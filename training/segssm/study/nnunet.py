"""Writing a dataset in nnU-Net v2's layout. Images are written anew, without their headers."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import PIL.Image

from segssm.errors import InputError
from segssm.io import Image
from segssm.study.records import StudyCase
from segssm.study.table import write_table

FOLDS = 5


class NnUnetWriter:
    def __init__(self, folder: Path, classes: Mapping[int, str]) -> None:
        self._folder = folder
        self._classes = classes
        self._cases: list[StudyCase] = []
        self._scans = False
        # nnU-Net insists on labels without gaps.
        self._renumber = np.zeros(256, np.uint8)
        self._renumber[sorted(classes)] = range(1, len(classes) + 1)
        for name in ("imagesTr", "labelsTr"):
            (folder / name).mkdir(parents=True)

    def add(self, case: StudyCase, image: Image, mask: np.ndarray) -> None:
        if self._cases and image.is_volume != self._scans:
            raise InputError(f"{case.image}: one nnU-Net dataset cannot hold photos and scans")
        self._scans = image.is_volume
        files = {
            f"imagesTr/{case.name}_0000": image.pixels,
            f"labelsTr/{case.name}": self._renumber[mask],
        }
        for stem, pixels in files.items():
            path = self._folder / f"{stem}{self._ending}"
            if image.affine is None:
                # Grey levels, since nnU-Net would read a palette as three channels.
                PIL.Image.fromarray(pixels).save(path, compress_level=1)
            else:
                from segssm.io.nifti import write_bare_nifti

                write_bare_nifti(path, pixels, image.affine)
        self._cases.append(case)

    def finish(self) -> None:
        labels = {name: int(self._renumber[label]) for label, name in self._classes.items()}
        description = {
            "channel_names": dict(enumerate(["CT"] if self._scans else ["R", "G", "B"])),
            "labels": {"background": 0, **labels},
            "numTraining": len(self._cases),
            "file_ending": self._ending,
        }
        for name, content in {"dataset": description, "splits_final": self._splits()}.items():
            (self._folder / f"{name}.json").write_text(json.dumps(content, indent=2), "utf-8")
        if any(case.group for case in self._cases):
            rows = ({"case": case.name, "group": case.group} for case in self._cases)
            write_table(self._folder / "groups.csv", ("case", "group"), rows)

    @property
    def _ending(self) -> str:
        return ".nii.gz" if self._scans else ".png"

    def _splits(self) -> list[dict[str, list[str]]]:
        """Folds by group, since nnU-Net's own would put a patient on both sides."""
        groups = defaultdict(list)
        for case in self._cases:
            groups[case.group.casefold() if case.group else case.id].append(case.name)
        folds: list[list[str]] = [[] for _ in range(min(FOLDS, len(groups)))]
        for names in sorted(groups.values(), key=len, reverse=True):
            min(folds, key=len).extend(names)
        return [
            {"train": [name for other in folds if other is not fold for name in other], "val": fold}
            for fold in folds
        ]
