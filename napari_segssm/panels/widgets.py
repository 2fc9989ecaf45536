"""Controls that show users' text as text, and leave the keyboard to the canvas."""

from collections.abc import Callable, Iterable
from html import escape
from typing import Any

from qtpy.QtCore import QEvent, QSignalBlocker, QSize, Qt
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from segssm.io.palette import label_colour

type Item = QWidget | QLayout | None


class Panel(QWidget):
    """A part of the dock. Its page calls `refresh` after the state changed, if it can be seen."""

    def refresh(self) -> None:
        pass


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """`role` is a name that the style sheet knows: title, heading or quiet."""
    widget = QLabel(text, objectName=role, wordWrap=wrap)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    if wrap:
        # A long path has nowhere to break, and must not widen the dock.
        widget.setMinimumWidth(1)
    return widget


class _OneClickButton(QPushButton):
    def mouseDoubleClickEvent(self, event: Any) -> None:
        """A double click's second half would approve the next case unseen, or hit a new page."""


def button(
    text: str, action: Callable[[], Any], tip: str = "", role: str = "", *, repeats: bool = False
) -> QPushButton:
    """A double click counts once, unless the button `repeats`."""
    widget = (QPushButton if repeats else _OneClickButton)(text, objectName=role, toolTip=tip)
    # Space moves the image, and would press a focused button again.
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.clicked.connect(lambda: action())
    return widget


def checkbox(text: str, action: Callable[[bool], Any], tip: str = "") -> QCheckBox:
    widget = QCheckBox(text, toolTip=tip)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.clicked.connect(lambda: action(widget.isChecked()))
    return widget


def slider(low: int, high: int, action: Callable[[int], Any], tip: str = "") -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal, minimum=low, maximum=high, toolTip=tip)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.valueChanged.connect(action)
    return widget


def set_quietly(widget: QSlider, value: int) -> None:
    """Follow the state, unless the user has hold of the handle."""
    if not widget.isSliderDown():
        with QSignalBlocker(widget):
            widget.setValue(value)


class Choice(QComboBox):
    """A drop-down list that calls `action` with the value that the user picked."""

    def __init__(self, action: Callable[[Any], Any], tip: str = "") -> None:
        super().__init__(toolTip=tip)
        self._entries: list[tuple[str, Any]] = []
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.activated.connect(lambda index: action(self._entries[index][1]))

    @property
    def value(self) -> Any:
        return self._entries[self.currentIndex()][1]

    def offer(self, entries: Iterable[tuple[str, Any]], current: Any) -> bool:
        """Show (text, value) pairs. Says whether they differ from those shown before."""
        entries = list(entries)
        if renewed := entries != self._entries:
            self._entries = entries
            self.clear()
            self.addItems([text for text, _ in entries])
        values = [value for _, value in entries]
        self.setCurrentIndex(values.index(current) if current in values else 0)
        return renewed

    def wheelEvent(self, event: Any) -> None:
        # Scrolling past the list must not change the model or the class.
        event.ignore()


def swatch(number: int) -> QIcon:
    pixmap = QPixmap(12, 12)
    pixmap.fill(QColor(*label_colour(number)))
    return QIcon(pixmap)


def plain_tip(text: str) -> str:
    """Tooltips guess whether they hold HTML, so users' text goes in escaped."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>"


def row(*items: Item, spacing: int = 4) -> QHBoxLayout:
    """None is a stretch."""
    return _fill(QHBoxLayout(), items, spacing)


def column(*items: Item, spacing: int = 4) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, spacing)


class _ScrollingColumn(QScrollArea):
    def minimumSizeHint(self) -> QSize:
        """As wide as its contents need in the user's font, since it never scrolls sideways."""
        return QSize(self.widget().minimumSizeHint().width(), super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().event(event)


def scrolling(*items: Item) -> QScrollArea:
    """A column that scrolls when the screen is too small for it."""
    inner = QWidget()
    inner.setLayout(column(*items, spacing=8))
    inner.layout().setContentsMargins(4, 6, 4, 4)
    area = _ScrollingColumn(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(inner)
    return area


def _fill(layout: QBoxLayout, items: Iterable[Item], spacing: int) -> Any:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
