"""The first thing that the user sees: where the images are, or which study to carry on with."""

from functools import partial
from pathlib import Path

from napari import Viewer
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFrame, QPushButton

from napari_segssm.canvas.open_layer import image_reader, segmentable_layer
from napari_segssm.panels import dialogs
from napari_segssm.panels.widgets import Panel, button, column, label, plain_tip, row, scrolling
from napari_segssm.readers import KIND_KEY
from napari_segssm.state.workspace import Workspace
from segssm.study import recent_studies

NOTICE = "This is a research tool, not a medical device. Your images stay on this computer."
_RECENT_SHOWN = 6


class StartPage(Panel):
    def __init__(self, viewer: Viewer, workspace: Workspace) -> None:
        super().__init__()
        self._viewer = viewer
        self._workspace = workspace
        self.segment_open = button("Segment the open image", self._segment_open, role="primary")
        self.folder = button("Choose a folder…", self._choose_folder, role="primary")
        self.files = button("Choose files…", self._choose_files)
        invitation = label("Drop a folder of images here,\nor one image, or a study.")
        invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        zone = QFrame(objectName="dropzone")
        zone.setLayout(column(invitation, self.folder, self.files, spacing=8))
        zone.layout().setContentsMargins(24, 20, 24, 20)
        self.gpu = label("", "note", wrap=True)
        self.gpu.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.recent = [self._recent_button(folder) for folder in recent_studies()[:_RECENT_SHOWN]]
        heading = [label("Carry on with a study", "heading")] if self.recent else []
        self.setLayout(
            row(
                scrolling(
                    label("Outline medical images", "title"),
                    label(
                        "A model draws the first outline. You correct and approve it.", wrap=True
                    ),
                    self.segment_open,
                    zone,
                    *heading,
                    column(*self.recent),
                    None,
                    self.gpu,
                    label(NOTICE, "quiet", wrap=True),
                )
            )
        )

    def refresh(self) -> None:
        self.segment_open.setVisible(segmentable_layer(self._viewer) is not None)
        self.gpu.setText(self._workspace.services.gpu_advice)
        self.gpu.setVisible(bool(self.gpu.text()))
        self.setEnabled(self._workspace.services.task is None)

    def _recent_button(self, folder: Path) -> QPushButton:
        name = self.fontMetrics().elidedText(folder.name, Qt.TextElideMode.ElideMiddle, 240)
        reopen = partial(self._workspace.open_study, folder)
        return button(name.replace("&", "&&"), reopen, plain_tip(str(folder)), "entry")

    def _segment_open(self) -> None:
        if layer := segmentable_layer(self._viewer):
            self._workspace.open_image(*image_reader(layer), layer.metadata.get(KIND_KEY))

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder of images, or a study"):
            self._workspace.open_paths([folder])

    def _choose_files(self) -> None:
        if files := dialogs.choose_files(self, "Choose images"):
            self._workspace.open_paths(files)
