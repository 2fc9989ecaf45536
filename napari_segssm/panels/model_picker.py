"""Which model drafts, and the buttons that ask it."""

from pathlib import Path

from napari_segssm.panels import dialogs
from napari_segssm.panels.checkpoint_form import CheckpointForm
from napari_segssm.panels.commands import Commands
from napari_segssm.panels.widgets import Choice, Panel, button, column, label, plain_tip, row
from napari_segssm.state.models import CHECKPOINT_SUFFIXES

_ADD = "add"


class ModelPicker(Panel):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._session = commands.session
        self._view = commands.view
        self.choice = Choice(self._on_pick)
        self.segment = button("Segment", commands.segment, "Ask the model for a draft (R)")
        self.segment_slice = button("Segment this slice", commands.segment_slice, "Shift+R")
        picker = row(label("Model"), self.choice)
        self.setLayout(column(picker, row(self.segment, self.segment_slice)))

    def refresh(self) -> None:
        session, model = self._session, self._session.model
        entries: list[tuple[str, object]] = [] if model else [("None: draw by hand", None)]
        entries += [(each.name, each.path) for each in session.models]
        self.choice.offer([*entries, ("Add a model file…", _ADD)], model.path if model else None)
        self.choice.setToolTip(plain_tip(model.card.describe()) if model else "")
        for each in (self.segment, self.segment_slice):
            each.setEnabled(bool(model and session.document))
        self.segment.setText("Segment whole scan" if self._view.scan else "Segment")
        self.segment_slice.setVisible(self._view.scan is not None)

    def _on_pick(self, value: Path | str | None) -> None:
        if value == _ADD:
            kinds = "Models and H-vmunet checkpoints (*.safetensors *.pth *.pt)"
            value = dialogs.choose_file(self, "Choose a model", kinds)
        if isinstance(value, Path) and value.suffix.lower() in CHECKPOINT_SUFFIXES:
            CheckpointForm(self, self._session, value).open()
        elif isinstance(value, Path):
            self._session.choose_model(value)
        self.refresh()
