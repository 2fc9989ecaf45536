"""Everything that decides a run's result. Needs no torch."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from segssm.inference.card import Label
from segssm.inference.cleanup import Cleanup
from segssm.inference.preprocessing import Preprocessing
from segssm.networks.hvmunet.settings import HVmunetSettings
from segssm.networks.settings import NetworkSettings
from segssm.schema import Schema

GENTLE_RATE = 1e-4


def _rising(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError(f"a range must run from low to high, not {list(span)}")
    return span


Chance = Annotated[float, Field(ge=0, le=1)]
Share = Annotated[float, Field(ge=0, lt=1)]
Amount = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Seed = Annotated[int, Field(ge=0)]
Span = Annotated[tuple[float, float], AfterValidator(_rising)]
PositiveSpan = Annotated[tuple[Positive, Positive], AfterValidator(_rising)]


class Source(Schema):
    """What the recipe knows about one dataset."""

    # The name in model files, where the folder's own will not do.
    title: str = ""
    credit: str = ""
    terms: str = ""
    # From the dataset's labels to the model's. Labels that are not listed become background.
    labels: dict[Label, Label] | None = None


class Data(Schema):
    # By dataset name. Only datasets listed here are named in the model file.
    sources: dict[str, Source] = Field(default_factory=dict)
    # The share of a scan's slices without any label that each epoch draws.
    empty_slices: Chance = 1
    # "soft" keeps the share of each pixel that a single class covers; "nearest" does not.
    masks: Literal["soft", "nearest"] = "soft"
    inverted_masks: Literal["leave_out", "keep"] = "leave_out"


class Split(Schema):
    # "frame" ignores patients and videos, which inflates scores: for comparing with papers.
    by: Literal["group", "frame"] = "group"
    val: Share = 0.15
    test: Share = 0.15
    # Apart from the run's seed, so that repeated runs are scored on the same cases.
    seed: Seed = 0
    # An earlier run's split.json, to use instead of drawing one.
    reuse: str | None = None

    @model_validator(mode="after")
    def _leaves_training_cases(self) -> Self:
        if self.val + self.test >= 1:
            raise ValueError("val and test together leave nothing to train on")
        return self


class Loss(Schema):
    cross_entropy: Amount = 1
    dice: Amount = 1
    # "batch" suits data in which many images lack a class.
    dice_over: Literal["image", "batch"] = "image"
    # Kervadec's boundary loss, whose weight grows by 0.01 an epoch as the others' shrinks.
    boundary: bool = False

    @model_validator(mode="after")
    def _has_a_regional_term(self) -> Self:
        if not self.cross_entropy and not self.dice:
            raise ValueError("cross_entropy and dice cannot both be 0")
        return self


class Optimiser(Schema):
    """AdamW, and optionally Muon for the weight matrices."""

    muon: bool = False
    # "auto" is gentle for a parent that already finds the target, and otherwise bold.
    rate: Positive | Literal["auto"] = 1e-3
    betas: tuple[Share, Share] = (0.9, 0.999)
    weight_decay: Amount = 0.01
    # What escapes weight decay. "vectors" are biases, norms and scales.
    no_decay: tuple[Literal["state_space", "vectors"], ...] = ()
    # The largest norm of the whole gradient.
    clip: Positive | None = None

    @property
    def peak(self) -> float:
        """A run replaces "auto" when it starts."""
        return GENTLE_RATE if self.rate == "auto" else self.rate


class Schedule(Schema):
    shape: Literal["cosine", "constant"] = "cosine"
    # The share of the run over which the rate rises from zero.
    warm_up: Share = 0
    final_rate: Amount = 1e-5
    # Step the cosine once an epoch with this half period, instead of fitting it to the run.
    half_period_epochs: int | None = Field(default=None, ge=1)


class Geometry(Schema):
    """Each chance is per image."""

    flip_left_right: Chance = 0
    flip_up_down: Chance = 0
    # Any number of quarter turns, then a flip.
    quarter_turn: Chance = 0
    rotate: Chance = 0
    degrees: Span = (-180, 180)
    # Scale, aspect and shift (a share of the side) together.
    zoom: Chance = 0
    scale: PositiveSpan = (0.75, 1.35)
    aspect: float = Field(default=1.25, ge=1)
    shift: Chance = 0.12
    # A view around the target, this many times its size, and with an aspect as above.
    crop: Chance = 0
    crop_context: PositiveSpan = (1.1, 2.5)
    interpolation: Literal["bilinear", "nearest"] = "bilinear"
    padding: Literal["zeros", "reflection"] = "zeros"


class Appearance(Schema):
    """Each chance is per image, and the amounts after it are the largest changes."""

    # Random clutter in place of padding, and of whatever lies far from the target.
    backdrop: Chance = 0
    colour: Chance = 0
    brightness: Share = 0.25
    contrast: Share = 0.3
    saturation: Share = 0.3
    hue_degrees: Amount = 12
    white_balance: Share = 0.08
    gamma: float = Field(default=1.4, ge=1)
    # Light that falls off towards one side.
    lighting: Chance = 0
    falloff: Share = 0.3
    # A lens's dark rim, from soft to black.
    vignette: Chance = 0
    # Black bars at the edges.
    borders: Chance = 0
    blur: Chance = 0
    blur_pixels: Positive = 1.5
    noise: Chance = 0
    noise_levels: Amount = 8

    @property
    def is_off(self) -> bool:
        shading = self.lighting, self.vignette, self.borders
        return not any((self.backdrop, self.colour, *shading, self.blur, self.noise))


class Augmentation(Schema):
    geometry: Geometry = Geometry()
    appearance: Appearance = Appearance()


class Recipe(Schema):
    # The model's name; by default its task, or else its network's.
    name: str = ""
    task: str = ""
    known_failures: tuple[str, ...] = ()
    # Refuse to start without --init.
    needs_parent: bool = False
    network: NetworkSettings = HVmunetSettings.model_validate({})
    preprocessing: Preprocessing = Preprocessing()
    # By default those that the datasets name, or else the labels in their masks.
    classes: dict[Label, str] = Field(default_factory=dict)
    # For a single class. Several always get a softmax.
    activation: Literal["sigmoid", "softmax"] = "sigmoid"
    # By default the parent's, if the classes are the same and the new masks bear it out.
    cleanup: Cleanup | None = None
    # Predictions average over mirror images. By default as in a parent with the same classes.
    flips: bool | None = None

    data: Data = Data()
    split: Split = Split()
    augmentation: Augmentation = Augmentation()
    loss: Loss = Loss()
    optimiser: Optimiser = Optimiser()
    schedule: Schedule = Schedule()

    # Over all processes together.
    batch_size: int = Field(default=8, ge=1)
    epochs: int = Field(default=100, ge=1)
    # A budget of training time, which replaces `epochs`.
    minutes: Positive | None = None
    # Small datasets repeat within an epoch, so that validation does not take all the time.
    min_epoch_steps: int = Field(default=1, ge=1)
    # The decay of the moving average of weights that is validated and saved; 0 turns it off.
    average: Share = 0
    keep: Literal["best_dice", "lowest_loss", "last"] = "best_dice"
    # Stop after this many epochs without a better model.
    patience: int | None = Field(default=None, ge=1)
    # "auto" is bfloat16 on the GPUs that have it, and float32 elsewhere.
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    seed: Seed = 0
