"""What concerns the study as a whole: export, more images, classes, groups, and leaving."""

from collections.abc import Callable
from pathlib import Path

from napari_segssm.panels import dialogs
from napari_segssm.panels.export_form import ExportForm
from napari_segssm.panels.groups_form import GroupsForm
from napari_segssm.panels.text_field import TextField
from napari_segssm.panels.widgets import Panel, button, column, label, plain_tip, row
from napari_segssm.state.study_session import StudySession
from napari_segssm.state.workspace import trouble_with
from segssm.study import STATUSES
from segssm.study.adding import Added


class StudyPanel(Panel):
    def __init__(self, session: StudySession, leave: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        name = label(session.study.name, "heading", wrap=True)
        name.setToolTip(plain_tip(str(session.study.folder)))
        self.counts = label(wrap=True)
        self.export = button("Export masks and measurements…", self._export)
        self.add_folder = button("Add a folder…", self._add_folder, "Images, with any masks")
        self.add_files = button("Add files…", self._add_files)
        self._classes = label(wrap=True)
        self.new_class = TextField("Another thing to outline")
        self.new_class.returnPressed.connect(self._add_class)
        self._groups = label(wrap=True)
        self.regroup = button("Group the cases…", lambda: GroupsForm(self, session).open())
        self.leave = button("Close this study", leave, "Everything is saved")
        self.setLayout(
            column(
                column(name, self.counts, self.export, row(self.add_folder, self.add_files)),
                column(
                    label("Classes", "heading"),
                    self._classes,
                    row(self.new_class, button("Add", self._add_class)),
                ),
                column(label("Patients and videos", "heading"), self._groups, self.regroup),
                self.leave,
                spacing=12,
            )
        )

    def refresh(self) -> None:
        worklist = self._session.worklist
        counts = (f"{n:,} {status}" for status in STATUSES if (n := worklist.counts[status]))
        self.counts.setText(", ".join(counts))
        self._classes.setText(", ".join(self._session.classes.values()))
        groups = [case.group for case in worklist.cases.values()]
        if alone := groups.count(None):
            text = f"{alone:,} cases have none, and each counts as a patient of its own."
        else:
            text = f"The cases come from {len(set(groups)):,}."
        self._groups.setText(text)

    def _export(self) -> None:
        ExportForm(self, self._session).open()

    def _add_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Add a folder of images"):
            add_images(self._session, [folder])

    def _add_files(self) -> None:
        if files := dialogs.choose_files(self, "Add images"):
            add_images(self._session, files)

    def _add_class(self) -> None:
        if name := self.new_class.text().strip():
            study = self._session.study
            self._session.amend(lambda: study.set_class(name))
            self.new_class.clear()


def add_images(session: StudySession, paths: list[Path]) -> None:
    def done(added: Added) -> None:
        summary = f"Added {len(added.cases):,} images and {added.masks:,} masks."
        session.services.tell(
            f"{summary} {trouble_with(added)}".strip(), error=bool(added.problems)
        )

    session.rework("Adding…", lambda task: session.study.add(paths, progress=task.progress), done)
