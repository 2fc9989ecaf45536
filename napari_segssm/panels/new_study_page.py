"""Two questions that turn a folder of images into a study."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QLineEdit, QRadioButton

from napari_segssm.panels import dialogs
from napari_segssm.panels.widgets import Panel, button, checkbox, column, label, row, scrolling
from napari_segssm.state.models import KIND_TITLES
from napari_segssm.state.workspace import Found, Workspace
from segssm.errors import InputError
from segssm.study import KINDS, is_study, starter_for
from segssm.study.labels import match_labels, parse_classes


class NewStudyPage(Panel):
    def __init__(self, workspace: Workspace, found: Found) -> None:
        super().__init__()
        self._workspace = workspace
        self._found = found
        self._kind: str | None = None
        self.kinds = {kind: QRadioButton(title) for kind, title in KIND_TITLES.items()}
        for kind, option in self.kinds.items():
            option.clicked.connect(partial(self._on_kind, kind))
        self._model = label("", "quiet", wrap=True)
        self.classes = QLineEdit(format_classes(found.classes))
        self.classes.setModified(bool(found.classes))
        self.classes.textChanged.connect(self.refresh)
        self.masks = checkbox(f"Bring in the {found.masks} masks found with them", lambda _: None)
        self.masks.setChecked(True)
        self.folder = QLineEdit(str(found.study_folder))
        self.folder.textChanged.connect(self.refresh)
        self._exists = label("There is a study in that folder already.", wrap=True)
        self.start = button("Start", self._start, role="primary")
        form = scrolling(
            label("New study", "title"),
            label(f"{len(found.cases):,} images found. They are never changed.", wrap=True),
            self.masks,
            column(label("What kind of images are they?", "heading"), *self.kinds.values()),
            self._model,
            column(
                label("What will you outline?", "heading"),
                self.classes,
                label("For several, use commas: liver, spleen", "quiet", wrap=True),
            ),
            column(
                label("Keep my work in", "heading"),
                row(self.folder, button("Change…", self._choose_folder)),
                self._exists,
            ),
            None,
        )
        self.setLayout(column(form, self.start, button("Back", workspace.leave)))
        self.masks.setVisible(found.masks > 0)
        if found.are_scans:
            self.kinds["ct"].click()

    def refresh(self) -> None:
        exists = is_study(Path(self.folder.text()))
        self._exists.setVisible(exists)
        self._model.setText(self._about_model())
        self.start.setText("Open that study" if exists else "Start")
        complete = self._kind and self.classes.text().strip(", ") and self.folder.text().strip()
        self.start.setEnabled(bool(exists or complete))
        self.setEnabled(self._workspace.services.task is None)

    def _on_kind(self, kind: str, *_: object) -> None:
        self._kind = kind
        if not self.classes.isModified():
            self.classes.setText(KINDS[kind])
        self.refresh()

    def _classes(self) -> dict[int, str]:
        return parse_classes(re.split("[,，、;]", self.classes.text()))

    def _about_model(self) -> str:
        with suppress(InputError):
            if not (self._kind and (classes := self._classes())):
                return ""
            if not starter_for(self._kind, classes.values()):
                return "No model is built in for this. Draw by hand, or add a model once you start."
            target = KINDS[self._kind]
            name = classes[match_labels({1: target}, classes)[1]]
            renamed = "" if name.casefold() == target else f", as “{name}”"
            return f"A built-in model will draft the {target} for you{renamed}."
        return ""

    def _choose_folder(self) -> None:
        if parent := dialogs.choose_folder(self, "Where should the study's folder go?"):
            self.folder.setText(str(parent / self._found.study_folder.name))

    def _start(self) -> None:
        folder = Path(self.folder.text().strip())
        if is_study(folder):
            self._workspace.open_study(folder)
            return
        try:
            classes = self._classes()
        except InputError as error:
            self._workspace.services.report(error)
            return
        assert self._kind
        self._workspace.create_study(
            folder,
            self._found.paths,
            kind=self._kind,
            classes=classes,
            masks=self.masks.isChecked(),
        )


def format_classes(classes: dict[int, str]) -> str:
    if list(classes) == list(range(1, len(classes) + 1)):
        return ", ".join(classes.values())
    return ", ".join(f"{number}={name}" for number, name in classes.items())
