"""Reading the original implementations' outputs."""

from pathlib import Path

import torch
from safetensors.torch import load_file


def reference(name):
    return load_file(Path(__file__).parents[1] / "reference" / f"{name}.safetensors")


def load_renamed(module, tensors, names):
    """Fills all of `module` from `tensors`; `names` maps their first name part to ours."""
    state = {}
    for key, value in tensors.items():
        first, dot, rest = key.partition(".")
        if first in names:
            state[names[first] + dot + rest] = value
    module.load_state_dict(state)
    return module.eval()


def assert_within(actual, expected, tolerance):
    torch.testing.assert_close(actual, expected.to(actual.dtype), atol=tolerance, rtol=0)
