"""The worklist's rows. Only those on screen are ever drawn, so 10,000 cost no more than ten."""

from typing import Any

from qtpy.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt
from qtpy.QtGui import QColor, QImage, QPainter
from qtpy.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from napari_segssm.panels.style import STATUS_COLOURS
from napari_segssm.panels.widgets import plain_tip
from napari_segssm.state.thumbnails import Thumbnails
from napari_segssm.state.worklist import Worklist
from segssm.study import StudyCase

_PICTURE = QSize(60, 45)
_GAP = 3


class WorklistModel(QAbstractListModel):
    def __init__(self, view: QListView, worklist: Worklist) -> None:
        super().__init__(view)
        self._worklist = worklist
        self.shown: list[int] = []
        # Kept with `shown`, since a row may be painted after its case was removed.
        self._cases = worklist.cases

    def follow(self) -> bool:
        """Catch up with the worklist, and say whether there was anything to catch up on."""
        if self.shown is self._worklist.shown:
            return False
        self.beginResetModel()
        self.shown, self._cases = self._worklist.shown, self._worklist.cases
        self.endResetModel()
        return True

    def case(self, index: QModelIndex) -> StudyCase:
        return self._cases[self.shown[index.row()]]

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.shown)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return f"{self.case(index).name}, {self.case(index).status}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(self.case(index).note or str(self.case(index).image))
        return None


class RowPainter(QStyledItemDelegate):
    def __init__(self, view: QListView, model: WorklistModel, thumbnails: Thumbnails) -> None:
        super().__init__(view)
        self._model = model
        self._thumbnails = thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return QSize(100, _PICTURE.height() + 2 * _GAP)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().paint(painter, option, index)
        case, metrics = self._model.case(index), option.fontMetrics
        inside = option.rect.adjusted(_GAP, _GAP, -_GAP, -_GAP)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if (pixels := self._thumbnails.get(case)) is not None:
            height, width, _ = pixels.shape
            picture = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
            frame = QRect(
                inside.topLeft(),
                picture.size().scaled(_PICTURE, Qt.AspectRatioMode.KeepAspectRatio),
            )
            frame.moveCenter(QRect(inside.topLeft(), _PICTURE).center())
            painter.drawImage(frame, picture)

        text = inside.adjusted(_PICTURE.width() + 2 * _GAP, 0, 0, 0)
        upper = QRect(text.left(), text.top(), text.width(), text.height() // 2)
        badge = QRect(text.left(), upper.bottom() + 2, 0, metrics.height() + 2)
        badge.setWidth(metrics.horizontalAdvance(case.status) + 10)
        lower = QRect(
            badge.right() + 6, badge.top(), text.right() - badge.right() - 6, badge.height()
        )
        painter.setPen(option.palette.text().color())
        details = " · ".join(filter(None, (case.group, case.note)))
        for place, words in ((upper, case.name), (lower, details)):
            elided = metrics.elidedText(words, Qt.TextElideMode.ElideMiddle, place.width())
            painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, elided)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(STATUS_COLOURS[case.status]))
        painter.drawRoundedRect(badge, 3, 3)
        painter.setPen(QColor("white"))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, case.status)
        painter.restore()
