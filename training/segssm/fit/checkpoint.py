"""A run's whole state in one file, so that it is never half old and half new."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import Tensor

from segssm.errors import InputError
from segssm.fit.run_folder import Record
from segssm.inference.card import ModelCard
from segssm.io.atomic import atomic_write


class RunState(BaseModel):
    card: ModelCard
    # Of the training and validation cases, to notice when they have changed.
    data_digest: str
    # Whole epochs done, and samples done of the current one.
    epoch: int = 0
    place: int = 0
    step: int = 0
    seconds: float = 0
    # The current epoch's training losses.
    losses: list[float] = Field(default_factory=list)
    records: list[Record] = Field(default_factory=list)
    # The record of the epoch whose model is kept.
    best: Record | None = None


@dataclass(frozen=True)
class Checkpoint:
    state: RunState
    tensors: dict[str, Tensor]


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    metadata = {"run": checkpoint.state.model_dump_json()}
    with atomic_write(path) as temporary:
        temporary.write_bytes(save(checkpoint.tensors, metadata))


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        with safe_open(path, "pt") as file:
            state = RunState.model_validate_json((file.metadata() or {}).get("run", ""))
        # Not mapped, because Windows cannot replace a file that is.
        return Checkpoint(state, load(path.read_bytes()))
    except SafetensorError, ValidationError:
        raise InputError(f"{path} is damaged, or is not a run's checkpoint") from None
