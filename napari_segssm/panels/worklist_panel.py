"""The list of cases, with its filter and search."""

from qtpy.QtCore import QModelIndex, Qt
from qtpy.QtWidgets import QListView

from napari_segssm.improve.useful_first import UsefulFirst
from napari_segssm.panels.text_field import TextField
from napari_segssm.panels.widgets import Choice, Panel, button, column, label, row
from napari_segssm.panels.worklist_rows import RowPainter, WorklistModel
from napari_segssm.state.study_session import StudySession
from segssm.study import STATUSES, TO_DO, Status

_FILTERS: dict[str, tuple[Status, ...] | None] = {"All": None, "To do": TO_DO}
_FILTERS |= {status.capitalize(): (status,) for status in STATUSES}


class WorklistPanel(Panel):
    def __init__(self, session: StudySession) -> None:
        super().__init__()
        self._session = session
        self._selected: int | None = None
        self.filter = Choice(lambda _: self._narrow(), "Which cases to show and go through")
        self.filter.offer(_FILTERS.items(), None)
        self.search = TextField("Search")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._narrow)
        self.list = QListView(objectName="list", uniformItemSizes=True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._rows = WorklistModel(self.list, session.worklist)
        self.list.setModel(self._rows)
        self.list.setItemDelegate(RowPainter(self.list, self._rows, session.thumbnails))
        self.list.clicked.connect(self._open)
        self.count = label("", "quiet")
        self.segment_all = button(
            "Segment all", session.segment_all, "Draft every case that nobody has worked on"
        )
        footer = row(self.count, None, self.segment_all)
        self.setLayout(
            column(row(self.filter, self.search), UsefulFirst(session), self.list, footer)
        )
        self.layout().setContentsMargins(4, 6, 4, 4)
        session.thumbnails.ready.connect(self._repaint)

    def refresh(self) -> None:
        session, worklist = self._session, self._session.worklist
        if self._rows.follow() or self._selected != session.case:
            self._selected = session.case
            shown = self._rows.shown
            index = self._rows.index(shown.index(session.case) if session.case in shown else -1)
            self.list.setCurrentIndex(index)
            # Show what comes next, too.
            self.list.scrollTo(index.siblingAtRow(index.row() + 2))
            self.list.scrollTo(index)
        for place, (name, statuses) in enumerate(_FILTERS.items()):
            count = sum(worklist.counts[status] for status in statuses or STATUSES)
            self.filter.setItemText(place, f"{name} ({count:,})")
        self.count.setText(f"{len(worklist.shown):,} shown")
        self.segment_all.setEnabled(bool(session.model and not session.batch))
        self._repaint()

    def _repaint(self) -> None:
        self.list.viewport().update()

    def _narrow(self) -> None:
        self._session.worklist.narrow(self.filter.value, self.search.text())
        self._session.look_ahead()
        self.refresh()

    def _open(self, index: QModelIndex) -> None:
        self._session.open(self._rows.case(index).id)
        # The case may have refused to close.
        self._selected = None
        self.refresh()
