"""Segmenting one image without a study."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from napari_segssm.state.autosave import Write
from napari_segssm.state.document import Document
from napari_segssm.state.models import ModelChoice, starters
from napari_segssm.state.services import Services
from napari_segssm.state.session import Session
from napari_segssm.state.user_files import SpareMask, preferences, remember
from segssm.errors import InputError
from segssm.evaluation.measurements import labels_of
from segssm.io import Image, read_mask, write_mask
from segssm.io.fingerprint import image_fingerprint


@dataclass(frozen=True)
class OpenedImage:
    name: str
    document: Document
    # Holds the corrections until they are saved to a file, so closing never loses them.
    spare: SpareMask
    # What the user should know about the mask that it opened with.
    remark: str = ""
    is_from_file: bool = False

    @classmethod
    def prepare(cls, name: str, image: Image) -> OpenedImage:
        """Slow on a large image, and safe on a background thread."""
        spare = SpareMask(image_fingerprint(image), image.shape)
        document = Document(image)
        if (mask := spare.load()) is not None:
            document.edit(mask)
            return cls(name, document, spare, "Your unsaved corrections were brought back.")
        if image.path and (saved := usual_mask_file(name, image)).is_file():
            try:
                document.edit(read_mask(saved, like=image))
            except InputError as error:
                return cls(name, document, spare, str(error))
            return cls(name, document, spare, f"This is the mask saved in {saved.name}.", True)
        return cls(name, document, spare)


def usual_mask_file(name: str, image: Image) -> Path:
    folder = image.path.parent if image.path else Path.home()
    return folder / f"{name}_mask{'.nii.gz' if image.is_volume else '.png'}"


class ImageSession(Session):
    def __init__(self, services: Services, opened: OpenedImage, starter: str | None = None) -> None:
        super().__init__(services)
        self.name = opened.name
        # Where the mask was last saved, and at which version.
        self.mask_file: Path | None = None
        self._filed_version = opened.document.version if opened.is_from_file else None
        self._spare = opened.spare
        self._preference = "scan_model" if opened.document.image.is_volume else "photo_model"
        is_scan = opened.document.image.is_volume
        self.models = [model for model in starters() if model.takes_scans or not is_scan]
        self.models.sort(key=lambda model: model.card.task != "dermoscopy")
        self._show(opened.document)
        self._adopt(self.models[0] if self.models else None)
        if wanted := starter or preferences().get(self._preference):
            with suppress(InputError):
                self._adopt(ModelChoice.read(wanted))
        # Whatever it opened with is on disk already.
        self.mark_saved(opened.document)
        services.tell(opened.remark)

    @property
    def is_filed(self) -> bool:
        """Whether a file holds what is on screen."""
        return self.document is not None and self.document.version == self._filed_version

    @property
    def suggested_file(self) -> Path:
        assert self.document
        return self.mask_file or usual_mask_file(self.name, self.document.image)

    def choose_model(self, model: str | Path) -> None:
        try:
            choice = ModelChoice.read(model)
        except InputError as error:
            self.services.report(error)
            self._announce()
            return
        remember(**{self._preference: str(choice.path.resolve())})
        self.services.tell("")
        self._adopt(choice)

    def save_mask(self, path: Path) -> None:
        """Write the mask on the image's own grid. The user has agreed to replace `path`."""
        assert self.document
        self.flush()
        mask, image, version = self.document.mask.copy(), self.document.image, self.document.version
        classes = dict(self.classes)

        def write() -> None:
            write_mask(path, mask, like=image, classes=classes, overwrite=True)
            self._spare.discard()

        def done(_: None) -> None:
            self.mask_file, self._filed_version = path, version
            self.services.tell(f"Saved {path}")

        # The spare copy may be stuck behind a full disk, which must not keep the user from saving.
        self.autosave.drop_failing()
        self.autosave.add(Write(write, done))

    def _adopt(self, model: ModelChoice | None) -> None:
        assert self.document
        if model and model not in self.models:
            self.models.append(model)
        drawn = [] if self.document.untouched else labels_of(self.document.mask)
        kept = {label: self.classes.get(label, f"class {label}") for label in drawn}
        self.classes = dict(sorted((kept | (model.card.classes if model else {})).items()))
        self.classes = self.classes or {1: "object"}
        self._use(model)

    def _write(self, document: Document) -> None:
        by_hand = document.painting or document.origin.hand
        work = partial(self._spare.keep, document.mask.copy()) if by_hand else self._spare.discard
        self.autosave.add(Write(work, rescue=lambda: None, replaceable=True))
