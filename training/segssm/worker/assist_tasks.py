"""What the assist tool's worker can do. It has a process of its own, so no draft waits for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np

from segssm.inference.assist import weights
from segssm.inference.assist.prompts import Progress, Question, Segmenter
from segssm.worker.protocol import Message


def download(*, progress: Progress) -> Message:
    return {"folder": str(weights.download(progress))}


def embed(*, folder: str, pixels: np.ndarray, progress: Progress) -> Message:
    _sam(folder).embed(pixels, progress)
    return {}


def answer(
    *,
    folder: str,
    pixels: np.ndarray,
    points: np.ndarray,
    hint: np.ndarray | None,
    progress: Progress,
) -> Message:
    """The pixels come with every question, so a worker that was restarted can answer too."""
    sam = _sam(folder)
    sam.embed(pixels, progress)
    with _half_the_threads():
        logits, scores = sam.answer(pixels, Question(points, hint))
    return {"logits": logits, "scores": scores}


TASKS: dict[str, Callable[..., Message]] = {
    task.__name__: task for task in (download, embed, answer)
}


@contextmanager
def _half_the_threads() -> Iterator[None]:
    """Each of an answer's many short steps would wait for a core that is drawing or reading."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // 2, 1))
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@lru_cache(maxsize=1)
def _sam(folder: str) -> Segmenter:
    from segssm.inference.assist.sam import Sam

    return Sam(Path(folder))
