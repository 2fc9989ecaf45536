"""A study's results, for other tools."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from segssm.errors import InputError
from segssm.evaluation.measurements import Measurement, measure
from segssm.io import write_mask
from segssm.study.database import reporting
from segssm.study.nnunet import NnUnetWriter
from segssm.study.records import Progress, StudyCase
from segssm.study.study import Study
from segssm.study.table import COLUMNS, Row, case_rows, write_table

# Each format, and what it makes in the output folder.
FORMATS = {"masks": "masks", "csv": "cases.csv", "nnunet": "nnunet"}
# Lists what exports made in a folder. Nothing else there is ever replaced.
RECEIPT = ".segssm-export"


@dataclass
class Exported:
    # The files and folders made.
    paths: list[Path]
    # How many cases' masks went into them.
    masks: int = 0
    # How many cases have a mask that stayed behind because it is not wholly approved.
    unapproved: int = 0
    # One line for each case that should have been exported but could not be.
    problems: list[str] = field(default_factory=list)


def export_study(
    study: Study,
    folder: str | Path,
    *,
    formats: Collection[str] = ("masks", "csv"),
    unapproved: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Exported:
    """Write `folder`/masks, cases.csv and nnunet, as `formats` asks. Cancelling leaves nothing.

    `unapproved` adds the other masks to masks and cases.csv, but never to the nnU-Net dataset.
    """
    folder = Path(folder).expanduser()
    if unknown := set(formats) - FORMATS.keys():
        raise InputError(f"{min(unknown)}: not a format; choose from {', '.join(FORMATS)}")
    names = [name for key, name in FORMATS.items() if key in formats]
    result, cases = Exported([folder / name for name in names]), study.cases()
    chosen = {c.id for c in cases if c.status == "approved" or (unapproved and c.revision)}
    result.unapproved = sum(1 for case in cases if case.revision) - len(chosen)
    if "nnunet" in formats and not any(case.status == "approved" for case in cases):
        raise InputError(f"{study.folder}: no case has been approved yet")
    if "masks" in formats and not chosen:
        lack = "has a mask" if unapproved else "has been approved"
        raise InputError(f"{study.folder}: no case {lack} yet")

    with reporting(folder, "export"):
        earlier = _check_targets(folder, names, overwrite)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".export-", dir=folder) as temporary:
            stage = _Stage(study, Path(temporary), formats)
            for done, case in enumerate(cases):
                if progress:
                    progress(done, len(cases))
                stage.add(case, case.id in chosen, result)
            stage.finish()
            (folder / RECEIPT).write_text("\n".join(sorted({*earlier, *names})), "utf-8")
            for name in names:
                if (folder / name).exists():
                    (folder / name).rename(stage.folder / f"replaced-{name}")
                (stage.folder / name).rename(folder / name)
    return result


def _check_targets(folder: Path, names: list[str], overwrite: bool) -> list[str]:
    """Refuse to replace anything unasked, or ever what an export did not make."""
    receipt = folder / RECEIPT
    earlier = receipt.read_text("utf-8").split() if receipt.exists() else []
    for name in names:
        if (folder / name).exists() and name not in earlier:
            raise InputError(
                f"{folder / name}: it exists and is not an export; choose another folder"
            )
        if (folder / name).exists() and not overwrite:
            raise InputError(f"{folder / name}: it exists; choose another folder, or overwrite it")
    return earlier


class _Stage:
    """An export in the making. Each image is read once for all formats."""

    def __init__(self, study: Study, folder: Path, formats: Collection[str]) -> None:
        self.folder = folder
        self._study = study
        self._formats = formats
        self._rows: list[Row] = []
        self._nnunet = (
            NnUnetWriter(folder / "nnunet", study.classes) if "nnunet" in formats else None
        )
        (folder / "masks").mkdir()

    def add(self, case: StudyCase, with_mask: bool, result: Exported) -> None:
        measurements = self._add_mask(case, result) if with_mask else None
        self._rows += case_rows(self._study, case, measurements)

    def finish(self) -> None:
        write_table(self.folder / "cases.csv", COLUMNS, self._rows)
        if self._nnunet:
            self._nnunet.finish()

    def _add_mask(self, case: StudyCase, result: Exported) -> dict[int, Measurement] | None:
        study = self._study
        try:
            image, mask = study.images.read(case.id), study.masks.load(case.id, case.revision)
        except InputError as error:
            result.problems.append(str(error))
            return None
        assert mask is not None
        if "masks" in self._formats:
            name = case.name + (".nii.gz" if image.is_volume else ".png")
            write_mask(self.folder / "masks" / name, mask, like=image, classes=study.classes)
        if self._nnunet and case.status == "approved":
            self._nnunet.add(case, image, mask)
        result.masks += 1
        return measure(mask, image) if "csv" in self._formats else None
