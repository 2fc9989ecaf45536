"""Telling the study which cases come from the same patient or video."""

from qtpy.QtWidgets import QLineEdit, QRadioButton, QWidget

from napari_segssm.panels.dialogs import Form
from napari_segssm.panels.widgets import label, row
from napari_segssm.state.study_session import StudySession
from segssm.errors import InputError
from segssm.study.groups import groups_from_folders, groups_from_pattern

_EXAMPLES = 3


class GroupsForm(Form):
    def __init__(self, parent: QWidget, session: StudySession) -> None:
        super().__init__(parent)
        self._session = session
        self._groups: dict[int, str] = {}
        self.by_name = QRadioButton("Part of the file name", checked=True)
        self.by_folder = QRadioButton("The subfolder that each image is in")
        self.pattern = QLineEdit("{group}_*")
        self.preview = label(wrap=True)
        self.lay_out(
            "Group the cases",
            "Group",
            label("What tells one patient or video from another?", "heading"),
            row(self.by_name, self.pattern),
            label("{group} marks that part, and * stands for any text.", "quiet"),
            self.by_folder,
            self.preview,
        )
        self.by_name.toggled.connect(self._try)
        self.pattern.textChanged.connect(self._try)
        self.accepted.connect(self._apply)
        self._try()

    def _try(self) -> None:
        cases = self._session.worklist.cases
        self.pattern.setEnabled(self.by_name.isChecked())
        try:
            if self.by_name.isChecked():
                self._groups = groups_from_pattern(list(cases.values()), self.pattern.text())
            else:
                self._groups = groups_from_folders(list(cases.values()))
        except InputError as error:
            self._groups, lines = {}, [str(error)]
        else:
            count = len(set(self._groups.values()))
            lines = [f"Cases that fit: {len(self._groups):,} of {len(cases):,}. Groups: {count:,}."]
            for case, group in list(self._groups.items())[:_EXAMPLES]:
                lines.append(f"{cases[case].image.name} → {group}")
        self.preview.setText("\n".join(lines))
        self.ok.setEnabled(bool(self._groups))
        self.adjustSize()

    def _apply(self) -> None:
        study, groups = self._session.study, self._groups
        self._session.amend(lambda: study.set_groups(groups))
