"""Questions that stop the user until they answer."""

from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QMessageBox, QWidget

from napari_segssm.panels.widgets import Item, column
from napari_segssm.state.user_files import preferences, remember


def confirm(parent: QWidget, question: str, detail: str, yes: str) -> bool:
    """Enter and Escape both mean no."""
    box = QMessageBox(QMessageBox.Icon.Question, "SegSSM", f"{question}\n\n{detail}", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    agree = box.addButton(yes, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is agree


def choose_folder(parent: QWidget, title: str) -> Path | None:
    chosen = _kept([QFileDialog.getExistingDirectory(parent, title, _last_folder())])
    return chosen[0] if chosen else None


def choose_files(parent: QWidget, title: str) -> list[Path]:
    return _kept(QFileDialog.getOpenFileNames(parent, title, _last_folder())[0])


def choose_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    chosen = _kept([QFileDialog.getOpenFileName(parent, title, _last_folder(), kinds)[0]])
    return chosen[0] if chosen else None


def choose_save_file(parent: QWidget, title: str, suggested: Path, kinds: str) -> Path | None:
    """The dialog itself asks before an existing file is chosen."""
    chosen = QFileDialog.getSaveFileName(parent, title, str(suggested), kinds)[0]
    return Path(chosen) if chosen else None


class Form(QDialog):
    """A few fields, a button that says what will happen, and Cancel."""

    def lay_out(self, title: str, verb: str, *items: Item) -> None:
        self.setWindowTitle(title)
        self.setMinimumWidth(440)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.ok = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.ok.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(*items, buttons, spacing=8))
        self.layout().setContentsMargins(12, 12, 12, 12)
        self.finished.connect(self.deleteLater)


def _last_folder() -> str:
    return preferences().get("folder", str(Path.home()))


def _kept(names: list[str]) -> list[Path]:
    paths = [Path(name) for name in names if name]
    if paths:
        remember(folder=str(paths[0].parent))
    return paths
