"""Which implementation of the selective scan runs on which device."""

from collections.abc import Callable
from importlib import import_module

import torch
from torch import Tensor

from segssm.errors import InputError

# Each has a module scan_NAME with a function `scan`. The first that suits the device is used.
_DEVICE_TYPES = {"numba": ("cpu",), "torch": ("cpu", "cuda")}

_requested = "auto"


def use_backend(name: str) -> None:
    """Choose the scan for this process."""
    global _requested
    if name != "auto" and name not in _DEVICE_TYPES:
        raise InputError(f"There is no backend {name!r}: use auto, {', '.join(_DEVICE_TYPES)}.")
    _requested = name


def backend_for(device: torch.device) -> tuple[str, str]:
    """The backend that runs on `device`, and why."""
    if _requested == "auto":
        name = next(name for name, kinds in _DEVICE_TYPES.items() if device.type in kinds)
        return name, f"the fastest on {device.type}"
    if device.type not in _DEVICE_TYPES[_requested]:
        raise InputError(f"The {_requested} backend does not run on {device.type}.")
    return _requested, "it was asked for"


def scan_for(device: torch.device) -> Callable[..., Tensor]:
    return import_module(f"segssm.kernels.scan_{backend_for(device)[0]}").scan
