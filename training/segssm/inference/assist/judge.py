"""Weighs the evidence: a few thousand numbers, fitted to simulated clicks.

It first decides how far to trust each of SAM's answers, then judges pixel by pixel.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import safetensors.numpy

from segssm.inference.assist.evidence import Evidence

WEIGHTS = Path(__file__).with_name("judge.safetensors")


def judge(evidence: Evidence, weights: Mapping[str, Any] | None = None, xp: ModuleType = np) -> Any:
    """The log odds that each pixel is like the clicked one. `xp` is torch while it is fitted."""
    weights = weights or _shipped()

    def layer(name: str, values: Any) -> Any:
        return weights[f"{name}.weight"] @ values + weights[f"{name}.bias"]

    answers, levels, traits, setting, clues = evidence
    character = xp.tanh(layer("traits", traits) + layer("occasion", setting))
    trust = xp.exp(layer("trust", character))
    trust = trust / trust.sum(-1)[..., None]
    opinions = xp.tanh(answers / 2), answers / 8, xp.tanh((answers - levels) / 2)
    votes = [trust @ each for each in opinions]
    # What the trusted answers are like says how much the votes are worth.
    worth = layer("worth", character @ trust[..., :1, :].swapaxes(-1, -2))
    hidden = layer("pixels", xp.concatenate([*votes, clues], -2))
    hidden = hidden + (worth + layer("setting", setting))
    hidden = layer("hidden", hidden.clip(min=0)).clip(min=0)
    return layer("verdict", hidden)[..., 0, :]


@cache
def _shipped() -> dict[str, np.ndarray]:
    return safetensors.numpy.load_file(WEIGHTS)
