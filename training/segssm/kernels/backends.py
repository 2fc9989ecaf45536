"""Which implementation of the selective scan runs on which device."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

import torch
from torch import Tensor

from segssm.errors import InputError
from segssm.kernels.self_check import check

# Each has a module scan_NAME with a function `scan`. The first that works on the device is used.
_DEVICE_TYPES = {
    "numba": ("cpu",),
    "triton": ("cuda",),
    "mamba": ("cuda",),
    "torch": ("cpu", "cuda"),
}

_requested = "auto"


def use_backend(name: str) -> None:
    """Choose the scan for this process."""
    global _requested
    if name != "auto" and name not in _DEVICE_TYPES:
        raise InputError(f"There is no backend {name!r}: use auto, {', '.join(_DEVICE_TYPES)}.")
    _requested = name


def backend_for(device: torch.device) -> tuple[str, str]:
    """The backend that runs on `device`, and why. On a GPU, the first call tests it."""
    if device.type == "cuda" and device.index is None:
        device = torch.device("cuda", torch.cuda.current_device())
    return _choose(_requested, device)


def scan_for(device: torch.device) -> Callable[..., Tensor]:
    return _load(backend_for(device)[0])


@cache
def _choose(requested: str, device: torch.device) -> tuple[str, str]:
    suited = [name for name, kinds in _DEVICE_TYPES.items() if device.type in kinds]
    if requested != "auto":
        if requested not in suited:
            raise InputError(f"The {requested} backend does not run on {device.type}.")
        if fault := _fault(requested, device):
            raise InputError(f"The {requested} backend cannot be used on {device}: {fault}.")
        return requested, "it was asked for"
    faults: list[str] = []
    for name in suited:
        fault = _fault(name, device)
        if fault is None:
            return name, "; ".join(faults) or f"the first choice on {device.type}"
        faults.append(f"{name}: {fault}")
    raise InputError("; ".join([f"No scan backend works on {device}: use the CPU", *faults]))


@cache
def _fault(name: str, device: torch.device) -> str | None:
    """Why a backend must not be used on this card, in one line."""
    if device.type == "cpu":
        return None
    try:
        check(_load(name), device)
    except ModuleNotFoundError as error:
        return f"{error.name} is not installed"
    except Exception as error:  # Compilers and drivers fail in every way there is.
        lines = str(error).strip().splitlines() or [type(error).__name__]
        # Triton's compiler quotes the source first and gives the cause last.
        return lines[-1 if type(error).__name__ == "CompilationError" else 0].rstrip(".")
    return None


@cache
def _load(name: str) -> Callable[..., Tensor]:
    return import_module(f"segssm.kernels.scan_{name}").scan
