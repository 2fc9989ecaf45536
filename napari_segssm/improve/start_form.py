"""The button that starts training, its time budget, and the choices behind "Advanced"."""

from pathlib import Path

from qtpy.QtWidgets import QFormLayout, QWidget

from napari_segssm.improve.improver import Improver
from napari_segssm.panels import dialogs
from napari_segssm.panels.widgets import Choice, button, checkbox, column, label, row
from segssm.fit.recipe_file import recipe_names
from segssm.improve.planning import DEFAULT_MINUTES, NETWORKS, Options

BUDGETS = {f"{n} minutes": n for n in (2, 5, 10, 30)} | {"1 hour": 60, "8 hours": 480}
_DEVICES = {"The fastest": "auto", "Processor": "cpu", "NVIDIA graphics card": "cuda"}
_FROM_FILE = object()


class StartForm(QWidget):
    def __init__(self, improver: Improver) -> None:
        super().__init__()
        self._improver = improver
        self._recipes: list[tuple[str, object]] = [("Suited to this study", None)]
        self._recipes += [(name, name) for name in recipe_names()]
        self.explanation = label(wrap=True)
        self.minutes = Choice(lambda _: None, "You can carry on annotating, or close napari")
        self.minutes.offer(BUDGETS.items(), DEFAULT_MINUTES)
        self.start = button(
            "Improve the model", lambda: improver.improve(self.options()), "", "primary"
        )
        self.network = Choice(lambda _: None)
        self.recipe = Choice(self._on_recipe)
        self._offer_recipes(None)
        self.device = Choice(lambda _: None)
        self.device.offer(_DEVICES.items(), "auto")

        advanced = QWidget(visible=False)
        form = QFormLayout(advanced)
        form.setContentsMargins(0, 0, 0, 0)
        for title, choice in (
            ("Network", self.network),
            ("Recipe", self.recipe),
            ("Device", self.device),
        ):
            form.addRow(title, choice)
        budget = row(
            label("Train for"), self.minutes, checkbox("Advanced", advanced.setVisible), spacing=8
        )
        self.setLayout(column(self.explanation, budget, advanced, self.start, spacing=6))
        self.follow()

    def options(self) -> Options:
        return Options(
            minutes=self.minutes.value,
            recipe=self.recipe.value,
            network=self.network.value,
            device=self.device.value,
        )

    def follow(self) -> None:
        session, findings = self._improver.session, self._improver.findings
        lack = findings and findings.shortfall
        if session.model:
            text = (
                "A new model learns from your approved masks. You see whether it is better "
                "before it replaces the current one."
            )
        else:
            text = "This study has no model yet. Its first learns from your approved masks."
        self.explanation.setText(f"{text}\n\n{lack}" if lack else text)
        self.start.setText("Improve the model" if session.model else "Train the first model")
        self.start.setEnabled(bool(findings) and not lack and not session.services.task)
        usual = "Adapt the current model" if session.model else "Suited to this study"
        fresh = [(f"{title}, from scratch", name) for name, title in NETWORKS.items()]
        self.network.offer(
            [(usual, None), *fresh], self.network.value if self.network.count() else None
        )

    def _on_recipe(self, value: object) -> None:
        if value is _FROM_FILE:
            self._offer_recipes(
                dialogs.choose_file(self, "Choose a recipe", "Recipes (*.yaml *.yml)")
            )

    def _offer_recipes(self, file: Path | None) -> None:
        own = [(file.name, str(file))] if file else []
        self.recipe.offer(
            [*self._recipes, *own, ("A recipe file…", _FROM_FILE)], file and str(file)
        )
