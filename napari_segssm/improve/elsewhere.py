"""Training on another computer: the bundle out, and the model back in."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from qtpy.QtWidgets import QWidget

from napari_segssm.improve.improver import Improver
from napari_segssm.panels import dialogs
from napari_segssm.panels.widgets import button, column, label, row
from napari_segssm.state.services import Task
from segssm.improve.planning import Options

if TYPE_CHECKING:
    from segssm.improve.bundle import Bundle

_EXPORT_TIP = "Approved images and masks, without file names or headers"


class Elsewhere(QWidget):
    def __init__(self, improver: Improver, options: Callable[[], Options]) -> None:
        super().__init__()
        self._improver = improver
        self._options = options
        self.export = button("Export a bundle…", self._export, _EXPORT_TIP)
        self.bring = button("Bring a model back…", self._bring, "It is compared before it is used")
        self.setLayout(
            column(label("Train on another computer", "heading"), row(self.export, self.bring))
        )

    def follow(self) -> None:
        findings = self._improver.findings
        self.export.setEnabled(bool(findings and not findings.shortfall))

    def _export(self) -> None:
        if not (parent := dialogs.choose_folder(self, "Where should the bundle go?")):
            return
        session, options = self._improver.session, replace(self._options(), minutes=None)
        folder = parent / f"segssm-bundle-{datetime.now():%Y-%m-%d-%H%M%S}"

        def export(task: Task) -> Bundle:
            from segssm.improve.bundle import export_bundle

            return export_bundle(session.study, folder, options, progress=task.progress)

        def done(bundle: Bundle) -> None:
            text = f"Wrote {bundle.cases:,} cases to {folder}. Its README says how to train."
            if bundle.left_out:
                text += (
                    f" Left out {bundle.left_out:,} that are unreadable or copy a held-out case."
                )
            session.services.tell(text)

        session.run("Writing the bundle…", export, done)

    def _bring(self) -> None:
        if model := dialogs.choose_file(self, "Choose the trained model", "Models (*.safetensors)"):
            self._improver.bring_in(model)
