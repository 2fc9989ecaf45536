"""The study's models, how much correcting each one's drafts needed, and the way back to one."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QListWidget, QWidget

from napari_segssm.improve.improver import Improver
from napari_segssm.panels.widgets import button, column, label, row

_ROWS_SHOWN = 4
_TIP = "“Corrected” is 1 − Dice between a model's draft and the mask that you approved"


class ModelHistory(QWidget):
    def __init__(self, improver: Improver) -> None:
        super().__init__()
        self._improver = improver
        self._rows: dict[str, str] = {}
        self.list = QListWidget(objectName="list", toolTip=_TIP)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(lambda _: self._enable())
        self.restore = button("Restore", self._restore, "Draft with the chosen model again")
        heading = label("Round by round", "heading")
        self.setLayout(column(row(heading, None, self.restore), self.list))

    def follow(self) -> None:
        findings, rows = self._improver.findings, {}
        assert findings
        for name, effort in reversed(findings.efforts.items()):
            title = f"{name} (current)" if name == self._current else name
            rows[name] = f"{title}\n{effort.describe() if effort else 'No draft approved yet'}"
        if rows != self._rows:
            self._rows = rows
            self.list.clear()
            self.list.addItems(list(rows.values()))
            self.list.setFixedHeight(min(len(rows), _ROWS_SHOWN) * self.list.sizeHintForRow(0) + 8)
        self._enable()

    @property
    def _current(self) -> str | None:
        model = self._improver.session.model
        return model.name if model else None

    @property
    def _chosen(self) -> str | None:
        return dict(enumerate(self._rows)).get(self.list.currentRow())

    def _enable(self) -> None:
        self.restore.setEnabled(self._chosen not in (None, self._current))

    def _restore(self) -> None:
        if self._chosen:
            self._improver.restore(self._chosen)
