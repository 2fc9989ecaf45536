"""What the assist tool's worker can do. It has a process of its own, so no draft waits for it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from segssm.inference.assist import weights
from segssm.inference.assist.prompts import Answers, Progress, Question
from segssm.worker.protocol import Message

if TYPE_CHECKING:
    from segssm.inference.assist.sam import Sam


def download(*, progress: Progress) -> Message:
    return {"folder": str(weights.download(progress))}


def embed(*, folder: str, pixels: np.ndarray, progress: Progress) -> Message:
    _sam(folder).embed(pixels, progress)
    return {}


def answer(
    *, folder: str, pixels: np.ndarray, points: list[Any], progress: Progress, **hints: np.ndarray
) -> Message:
    """The pixels come with every call, so a worker that was restarted can answer too."""
    sam = _sam(folder)
    questions = [Question(np.array(each), hints[f"hint{n}"]) for n, each in enumerate(points)]
    decode = partial(sam.decode, sam.embed(pixels, progress))
    return Answers.joined(_answerers().map(decode, questions))._asdict()


TASKS: dict[str, Callable[..., Message]] = {
    task.__name__: task for task in (download, embed, answer)
}


@cache
def _answerers() -> ThreadPoolExecutor:
    """A click's two questions get half the cores each, and neither waits for the other.

    Spread over all cores, each of an answer's many short steps would wait for one that is drawing.
    """
    import torch

    half = max(torch.get_num_threads() // 2, 1)
    return ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=(half,))


@lru_cache(maxsize=1)
def _sam(folder: str) -> Sam:
    from segssm.inference.assist.sam import Sam

    return Sam(Path(folder))
