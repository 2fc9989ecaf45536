"""Everything that a model file says about its model. Needs no torch."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from segssm.inference.cleanup import Cleanup
from segssm.inference.preprocessing import Preprocessing
from segssm.networks.settings import NetworkSettings
from segssm.schema import Schema

Label = Annotated[int, Field(ge=1, le=255)]


class DataSource(Schema):
    """A dataset that the model or one of its ancestors was trained on."""

    name: str
    credit: str = ""
    terms: str = ""


class Lineage(Schema):
    """Opaque hashes of what the model and its ancestors were trained or early-stopped on."""

    # False where an ancestor was imported, so that the lists may be incomplete.
    known: bool = True
    images: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()


class ModelCard(Schema):
    name: str
    # The kind of image, such as "dermoscopy"; empty where nobody said.
    task: str = ""
    network: NetworkSettings
    # Label numbers and their names, without the background.
    classes: dict[Label, str] = Field(min_length=1)
    # "sigmoid": one channel. "softmax": the background, then the classes by ascending label.
    activation: Literal["sigmoid", "softmax"]
    preprocessing: Preprocessing
    cleanup: Cleanup = Cleanup()
    # Whether it averages over the four mirror images, unless told otherwise.
    flips: bool = False
    # The name of the model that this one started from.
    parent: str | None = None
    data: tuple[DataSource, ...] = ()
    lineage: Lineage = Lineage()
    # Each key says what was measured on what, such as "validation Dice".
    scores: dict[str, float] = Field(default_factory=dict)
    known_failures: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _sigmoid_has_one_class(self) -> Self:
        if self.activation == "sigmoid" and len(self.classes) != 1:
            raise ValueError(f"a sigmoid gives one class, not {len(self.classes)}")
        return self

    @property
    def labels(self) -> tuple[int, ...]:
        return tuple(sorted(self.classes))

    @property
    def outputs(self) -> int:
        """The number of channels that the network returns."""
        return 1 if self.activation == "sigmoid" else len(self.classes) + 1

    def describe(self) -> str:
        """The card in plain text, for people."""
        rows, columns = self.preprocessing.size
        window = self.preprocessing.window
        takes = f"CT slices from {window[0]:g} to {window[1]:g} HU" if window else "photos"
        lines = [
            self.name,
            f"Network: {self.network.name}, on {takes} resized to {columns}×{rows}",
            "Classes: " + ", ".join(f"{label} {self.classes[label]}" for label in self.labels),
        ]
        if self.flips:
            lines.append("Averages over four mirror images")
        if self.parent:
            lines.append(f"Started from: {self.parent}")
        sections = {
            "Trained on": [
                ". ".join(part.rstrip(".") for part in (each.name, each.credit, each.terms) if part)
                for each in self.data
            ],
            "Scores": [f"{name}: {value:.3f}" for name, value in self.scores.items()],
            "Known failures": list(self.known_failures),
        }
        for title, entries in sections.items():
            if entries:
                lines += [f"{title}:", *(f"  {entry}" for entry in entries)]
        return "\n".join(lines)
