"""Getting the assist model, which is never downloaded unasked."""

from collections.abc import Callable

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QMessageBox, QWidget

from napari_segssm.assist import remote
from napari_segssm.panels import dialogs
from napari_segssm.state.session import Session
from segssm.errors import InputError
from segssm.inference.assist import weights

DOWNLOADING = "Downloading the assist model, in MB:"
_QUESTION = f"""The assist tool needs one more model: Meta's SAM 2.1 (Apache 2.0 licence).

It is downloaded once, {weights.MEGABYTES} MB from Hugging Face, and then runs on this computer. \
Your images are not sent anywhere.

Without internet, copy {" and ".join(weights.FILES)} from {weights.REPOSITORY} into a folder, and \
choose that."""


def obtain_model(parent: QWidget, session: Session, gave_up: Callable[[], None]) -> bool:
    """Say whether the model is here or on its way. `gave_up` is called if it then never comes."""
    assister, services = session.assister, session.services
    if assister.folder or (services.task and services.task.title == DOWNLOADING):
        return True
    if not assister.refused and (folder := weights.downloaded()):
        assister.use(folder)
        return True

    box = QMessageBox(QMessageBox.Icon.Question, "SegSSM", _QUESTION, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    fetch = box.addButton("Download", QMessageBox.ButtonRole.AcceptRole)
    choose = box.addButton("Use a folder…", QMessageBox.ButtonRole.ActionRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    if box.clickedButton() is fetch:
        return _download(session, gave_up)
    if box.clickedButton() is choose and (
        folder := dialogs.choose_folder(parent, "Choose the assist model's folder")
    ):
        try:
            assister.use(weights.check_folder(folder))
        except InputError as error:
            services.report(error)
    return assister.folder is not None


def _download(session: Session, gave_up: Callable[[], None]) -> bool:
    services = session.services
    was_free = services.task is None

    def ended() -> None:
        # This comes before the outcome is delivered.
        services.post(lambda: None if session.assister.folder else gave_up())

    services.run(DOWNLOADING, remote.download, session.assister.use, ended)
    return was_free
