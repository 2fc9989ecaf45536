"""What an authors' checkpoint does not say about itself."""

from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QSpinBox, QWidget

from napari_segssm.panels.dialogs import Form
from napari_segssm.panels.widgets import Choice, column, label, row
from napari_segssm.state.models import import_checkpoint
from napari_segssm.state.session import Session

_TASKS = [
    ("Skin lesions (ISIC 2017)", "dermoscopy"),
    ("Polyps (CVC-ClinicDB)", "colonoscopy"),
    ("Spleen in CT", "ct-spleen"),
]
_SIDES = {"P": "back", "A": "front", "L": "left", "R": "right"}
_AXES = [
    (f"{_SIDES[axes[0]]} at the bottom, {_SIDES[axes[1]]} on the right", axes)
    for axes in ("PL", "PR", "AL", "AR", "LP", "LA", "RP", "RA")
]


class CheckpointForm(Form):
    def __init__(self, parent: QWidget, session: Session, checkpoint: Path) -> None:
        super().__init__(parent)
        self._session = session
        self._checkpoint = checkpoint
        self.task = Choice(lambda task: self._scan_fields.setVisible(task == "ct-spleen"))
        self.task.offer(_TASKS, None)
        self.axes = Choice(lambda _: None)
        self.axes.offer(_AXES, "PL")
        self._low, self._high = (
            QSpinBox(minimum=-3000, maximum=3000, value=value, suffix=" HU")
            for value in (-125, 275)
        )
        self._scan_fields = QWidget()
        self._scan_fields.setLayout(
            column(
                label("Say how its training slices were prepared.", wrap=True),
                row(label("Window from"), self._low, label("to"), self._high, None),
                row(label("Patient's"), self.axes),
            )
        )
        question = label(f"What was {checkpoint.name} trained on?", wrap=True)
        self.lay_out("Import a checkpoint", "Import", question, self.task, self._scan_fields)
        self._scan_fields.hide()
        self.accepted.connect(self._import)

    def _import(self) -> None:
        services, settings = self._session.services, {"kind": self.task.value}
        if self.task.value == "ct-spleen":
            window = self._low.value(), self._high.value()
            settings |= {"window": window, "slice_axes": self.axes.value}
        work = partial(import_checkpoint, services.worker, self._checkpoint, **settings)
        services.run("Importing the checkpoint…", work, self._session.choose_model)
