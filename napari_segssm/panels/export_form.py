"""What to export, and where to."""

from datetime import datetime
from pathlib import Path

from qtpy.QtWidgets import QCheckBox, QLineEdit, QWidget

from napari_segssm.panels import dialogs
from napari_segssm.panels.widgets import button, label, row
from napari_segssm.state.study_session import StudySession
from segssm.study.export import Exported, export_study

_FORMATS = {
    "masks": "Masks, one file for each image",
    "csv": "A spreadsheet of cases and measurements (CSV)",
    "nnunet": "An nnU-Net dataset, with copies of the images",
}


class ExportForm(dialogs.Form):
    def __init__(self, parent: QWidget, session: StudySession) -> None:
        super().__init__(parent)
        self._session = session
        self.formats = {
            name: QCheckBox(text, checked=name != "nnunet") for name, text in _FORMATS.items()
        }
        self.unapproved = QCheckBox("Include masks that are not approved yet")
        # A new folder each time, so that no earlier export is ever replaced.
        self._name = f"{session.study.name} export {datetime.now():%Y-%m-%d %H.%M.%S}"
        self.folder = QLineEdit(str(session.study.folder.parent / self._name))
        counts, total = session.worklist.counts, len(session.worklist.cases)
        self.lay_out(
            "Export",
            "Export",
            label(f"{counts['approved']:,} of {total:,} cases are approved."),
            *self.formats.values(),
            self.unapproved,
            row(label("To"), self.folder, button("Change…", self._choose_folder)),
        )
        for signal in (self.folder.textChanged, *(box.toggled for box in self.formats.values())):
            signal.connect(lambda: self.ok.setEnabled(bool(self._chosen() and self._place())))
        self.accepted.connect(self._export)

    def _chosen(self) -> list[str]:
        return [name for name, box in self.formats.items() if box.isChecked()]

    def _place(self) -> str:
        return self.folder.text().strip()

    def _choose_folder(self) -> None:
        if parent := dialogs.choose_folder(self, "Where should the export go?"):
            self.folder.setText(str(parent / self._name))

    def _export(self) -> None:
        session, folder = self._session, Path(self._place())
        formats, unapproved = self._chosen(), self.unapproved.isChecked()

        def done(result: Exported) -> None:
            text = f"Exported {result.masks:,} cases to {folder}"
            if result.problems:
                text += f". {len(result.problems):,} were left out. The first: {result.problems[0]}"
            session.services.tell(text, error=bool(result.problems))

        session.run(
            "Exporting…",
            lambda task: export_study(
                session.study,
                folder,
                formats=formats,
                unapproved=unapproved,
                progress=task.progress,
            ),
            done,
        )
