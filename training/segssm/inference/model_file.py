"""Finding model files and reading their cards. Needs no torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from segssm.errors import InputError
from segssm.inference.card import ModelCard

FORMAT_VERSION = 1
SUFFIX = ".safetensors"
STARTERS = Path(__file__).parents[1] / "starters"

ModelName = str | PathLike[str]


def starter_names() -> list[str]:
    return sorted(path.stem for path in STARTERS.glob(f"*{SUFFIX}"))


def resolve_model(model: ModelName) -> Path:
    """The file behind a starter's name or a path."""
    if isinstance(model, str) and model in starter_names():
        return STARTERS / f"{model}{SUFFIX}"
    path = Path(model)
    if not path.is_file():
        starters = ", ".join(starter_names())
        raise InputError(
            f"{path}: there is no such model file. The starter models are: {starters}."
        )
    return path


def read_card(model: ModelName) -> ModelCard:
    path = resolve_model(model)
    with open_model_file(path) as file:
        metadata = file.metadata() or {}
    version = metadata.get("segssm_format", "")
    if not version.isdecimal():
        raise InputError(f"{path}: these weights are not a SegSSM model, since they have no card.")
    newer = InputError(f"{path}: a newer napari-segssm wrote this model. Update to open it.")
    if int(version) > FORMAT_VERSION:
        raise newer
    try:
        return ModelCard.model_validate_json(metadata.get("card", ""))
    except ValidationError as error:
        first = error.errors()[0]
        # Settings and networks are added without a new format version.
        if first["type"] in ("extra_forbidden", "union_tag_invalid"):
            raise newer from None
        where = ".".join(map(str, first["loc"]))
        raise InputError(
            f"{path}: the model's card is damaged ({where}: {first['msg']})."
        ) from None


def card_metadata(card: ModelCard) -> dict[str, str]:
    return {"segssm_format": str(FORMAT_VERSION), "card": card.model_dump_json()}


@contextmanager
def open_model_file(path: Path) -> Iterator[Any]:
    try:
        with safe_open(path, "numpy") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: the model file cannot be read ({error}).") from None
    except SafetensorError:
        if not path.stat().st_size:
            cause = "the model file is empty"
        elif path.suffix.lower() in (".pth", ".pt"):
            cause = "this is a PyTorch checkpoint. Convert it with `segssm models import`"
        else:
            cause = "this is not a model file, or it was cut short"
        raise InputError(f"{path}: {cause}.") from None
