"""What the dock has open: nothing, a study or a single image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from psygnal import Signal

from napari_segssm.state.contents import Contents
from napari_segssm.state.image_session import ImageSession, OpenedImage
from napari_segssm.state.lane import Post
from napari_segssm.state.services import Services, Task
from napari_segssm.state.session import Session
from napari_segssm.state.study_session import StudySession
from segssm.errors import InputError
from segssm.io import Case, Image, find_images, mask_suffix, read_dataset, read_image
from segssm.study import KINDS, Study, is_study, remember_study, starter_for
from segssm.study.adding import Added
from segssm.study.database import FILE_NAME
from segssm.worker.client import CancelledError


@dataclass(frozen=True)
class Found:
    """The images that the user chose, before they become a study."""

    paths: list[Path]
    cases: list[Case]
    # The names that a dataset gives its labels.
    classes: dict[int, str]

    @property
    def are_scans(self) -> bool:
        return all(mask_suffix(case) == ".nii.gz" for case in self.cases[:20])

    @property
    def masks(self) -> int:
        return sum(case.mask is not None for case in self.cases)

    @property
    def study_folder(self) -> Path:
        """Beside the images' folder, so that the images' own folder is left as it is."""
        first = self.paths[0]
        folder = first if len(self.paths) == 1 and first.is_dir() else first.parent
        return folder.parent / f"{folder.name} study"


class Workspace:
    # `session` or `found` changed.
    changed = Signal()

    def __init__(self, post: Post) -> None:
        self.services = Services(post)
        self.session: Session | None = None
        self.found: Found | None = None

    def open_paths(self, paths: Sequence[str | Path]) -> None:
        """Do the natural thing: open a study, segment one image, or offer a study of several."""
        chosen = [Path(path).expanduser().absolute() for path in paths]
        if folder := study_at(chosen[0]):
            self.open_study(folder)
            return

        def look(task: Task) -> Found | OpenedImage:
            if not (cases := find_images(chosen)):
                raise InputError(f"{chosen[0]}: no images were found there")
            task.progress(1, 1)
            if len(cases) > 1:
                described = (chosen[0] / "dataset.json").is_file() and cases[0].mask
                return Found(chosen, cases, read_dataset(chosen[0]).classes if described else {})
            image = read_image(cases[0].image, series=cases[0].series)
            return OpenedImage.prepare(cases[0].name, image)

        self.services.run("Looking for images…", look, self._on_looked)

    def open_image(self, name: str, read: Callable[[], Image], kind: str | None = None) -> None:
        """Where the image's `kind` is known, its starter drafts it, and not the last model used."""
        starter = starter_for(kind, [KINDS[kind]]) if kind else None
        self.services.run(
            "Opening the image…",
            lambda _: OpenedImage.prepare(name, read()),
            lambda opened: self._switch(lambda: ImageSession(self.services, opened, starter)),
        )

    def open_study(self, folder: Path) -> None:
        self.leave()
        self._start_study("Opening the study…", lambda _: (Study.open(folder), ""))

    def create_study(
        self, folder: Path, paths: list[Path], *, kind: str, classes: dict[int, str], masks: bool
    ) -> None:
        def create(task: Task) -> tuple[Study, str]:
            study = Study.create(folder, kind=kind, classes=classes)
            try:
                if starter := starter_for(kind, classes.values()):
                    study.models.adopt(study.models.add(starter).name)
                return study, trouble_with(study.add(paths, masks=masks, progress=task.progress))
            except CancelledError:
                return study, ""
            except BaseException:
                study.close()
                raise

        self._start_study("Making the study…", create)

    def leave(self) -> None:
        """Save, and go back to the start page."""
        self._switch(None)

    def close(self) -> None:
        self.leave()
        self.services.close()

    def _start_study(self, title: str, open_it: Callable[[Task], tuple[Study, str]]) -> None:
        def work(task: Task) -> tuple[Study, Contents, str]:
            study, trouble = open_it(task)
            try:
                contents = Contents.read(study)
            except BaseException:
                study.close()
                raise
            remember_study(study.folder)
            return study, contents, trouble or contents.problem

        def done(outcome: tuple[Study, Contents, str]) -> None:
            study, contents, trouble = outcome
            self._switch(lambda: StudySession(self.services, study, contents))
            if trouble:
                self.services.tell(trouble, error=True)

        self.services.run(title, work, done)

    def _on_looked(self, outcome: Found | OpenedImage) -> None:
        if isinstance(outcome, Found):
            self._switch(None, outcome)
        else:
            self._switch(lambda: ImageSession(self.services, outcome))

    def _switch(self, start: Callable[[], Session] | None, found: Found | None = None) -> None:
        if self.session:
            if self.services.task:
                self.services.task.cancelled = True
            self.session.close()
            self.services.tell("")
        if found:
            self.services.worker.start()
        self.session, self.found = start() if start else None, found
        self.changed.emit()


def study_at(path: Path) -> Path | None:
    """The study's folder, if `path` is that folder or the database in it."""
    folder = path.parent if path.name == FILE_NAME else path
    return folder if is_study(folder) else None


def trouble_with(added: Added) -> str:
    """One line about the files that could not be brought in; empty if all could."""
    if len(added.problems) < 2:
        return "".join(added.problems)
    return f"{len(added.problems)} files could not be brought in. The first: {added.problems[0]}"
