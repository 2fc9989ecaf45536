"""How the case is shown. Nothing here changes the mask."""

from qtpy.QtWidgets import QWidget

from napari_segssm.canvas.scan_view import PLANES, WINDOWS
from napari_segssm.panels.commands import Commands
from napari_segssm.panels.key_help import show_keys
from napari_segssm.panels.widgets import Choice, Panel, button, checkbox, column, row


class ViewOptions(Panel):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._session = commands.session
        self._view = view = commands.view
        self.outline = checkbox(
            "Outline only",
            lambda on: view.set(outlined=on),
            "Show just the edge (O). Hold H to hide the mask altogether.",
        )
        self.doubt = checkbox(
            "Show uncertainty",
            lambda on: view.set(shows_doubt=on),
            "Yellow is where the model was unsure (U)",
        )
        self.plane = Choice(view.show_plane, "The plane to look at and draw in")
        self.preset = Choice(lambda name: view.set(window=name), "The CT window")
        self._scan = QWidget()
        self._scan.setLayout(row(self.plane, self.preset))
        fit = button("Fit", view.fit, "Show the whole image (Home)")
        keys = button("Keys", lambda: show_keys(self), "List the keyboard shortcuts")
        self.setLayout(column(row(self.outline, self.doubt, None), row(self._scan, fit, keys)))

    def refresh(self) -> None:
        view = self._view
        self.outline.setChecked(view.outlined)
        self.doubt.setChecked(view.shows_doubt)
        self.doubt.setEnabled(self._session.model is not None)
        self._scan.setVisible(view.scan is not None)
        if view.scan:
            self.plane.offer(((name, name) for name in PLANES), view.scan.plane)
            self.preset.offer(((name, name) for name in WINDOWS), view.window)
