"""The models on offer, and how their classes map onto the user's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from napari_segssm.state.services import Task
from napari_segssm.state.user_files import user_folder
from segssm.inference.card import ModelCard
from segssm.inference.model_file import SUFFIX, read_card, resolve_model, starter_names
from segssm.worker.client import Worker

KIND_TITLES = {
    "dermoscopy": "Dermoscopy",
    "colonoscopy": "Colonoscopy",
    "ct": "CT",
    "tongue": "Tongue",
    "other": "Something else",
}
CHECKPOINT_SUFFIXES = (".pth", ".pt")


@dataclass(frozen=True)
class ModelChoice:
    name: str
    path: Path
    card: ModelCard

    @classmethod
    def read(cls, model: str | Path, name: str | None = None) -> ModelChoice:
        card = read_card(model)
        return cls(name or card.name, resolve_model(model), card)

    @property
    def takes_scans(self) -> bool:
        return self.card.preprocessing.window is not None


def starters() -> list[ModelChoice]:
    return [ModelChoice.read(name) for name in starter_names()]


def import_checkpoint(worker: Worker, checkpoint: Path, task: Task, **settings: Any) -> Path:
    """Turn one of the H-vmunet authors' checkpoints into a model file in the user's folder."""
    out = user_folder("models", f"{checkpoint.stem}-{settings['kind']}{SUFFIX}")
    worker.call("import_checkpoint", checkpoint=str(checkpoint), out=str(out), **settings)
    task.progress(1, 1)
    return out
