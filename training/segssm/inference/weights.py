"""A model file's tensors, with large matrices optionally in 8 bits."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from segssm.errors import InputError
from segssm.inference.model_file import open_model_file

_SCALE = ":scale"
_LARGE = 200


def compress_weights(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Large weight matrices as int8 with a scale per row, and other large tensors as float16."""
    stored = {}
    for name, values in weights.items():
        if values.dtype != np.float32 or values.size < _LARGE:
            stored[name] = values
        elif name.endswith("weight") and values.size >= 1024 and values.size // len(values) >= 16:
            peak = np.abs(values).max(tuple(range(1, values.ndim)), keepdims=True)
            scale = np.maximum(peak, np.float32(1e-30)) / 127
            stored[name], stored[name + _SCALE] = np.round(values / scale).astype(np.int8), scale
        else:
            stored[name] = values.astype(np.float16) if np.abs(values).max() < 100 else values
    return stored


def read_weights(path: Path) -> dict[str, np.ndarray]:
    with open_model_file(path) as file:
        stored = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    weights = {}
    for name, values in stored.items():
        if name + _SCALE in stored:
            weights[name] = values * stored[name + _SCALE]
        elif not name.endswith(_SCALE):
            weights[name] = values.astype(np.float32) if values.dtype == np.float16 else values
    if not all(np.isfinite(values).all() for values in weights.values()):
        raise InputError(f"{path}: the model's weights are damaged, as some are not finite.")
    return weights
