"""What the worker can do. A task takes a request's fields and `progress`, and returns a reply."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from segssm.inference.device import unused_gpu_advice
from segssm.inference.model import Model, load_model
from segssm.inference.model_file import resolve_model
from segssm.io import Image
from segssm.worker.protocol import Message

Progress = Callable[[int, int], None]


def predict(
    *,
    model: str,
    pixels: np.ndarray,
    path: str | None,
    spacing: list[float] | None,
    affine: np.ndarray | None,
    slices: list[int] | None,
    progress: Progress,
) -> Message:
    image = Image(pixels, Path(path) if path else None, tuple(spacing) if spacing else None, affine)
    draft = _model(model).predict(image, slices=slices, progress=progress)
    return {
        "probabilities": draft.probabilities,
        "labels": draft.labels,
        "cleanup": draft.cleanup.model_dump(),
    }


def import_checkpoint(
    *, checkpoint: str, kind: str, out: str, progress: Progress, **slice_settings: Any
) -> Message:
    from segssm.inference import authors

    authors.import_checkpoint(Path(checkpoint), task=kind, **slice_settings).save(Path(out))
    return {}


def gpu(*, progress: Progress) -> Message:
    return {"advice": unused_gpu_advice()}


TASKS: dict[str, Callable[..., Message]] = {
    task.__name__: task for task in (predict, import_checkpoint, gpu)
}


def _model(name_or_path: str) -> Model:
    path = resolve_model(name_or_path)
    return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _load(path: Path, modified: int) -> Model:
    """`modified` is part of the cache's key, so a file that was replaced is read again."""
    return load_model(path)
