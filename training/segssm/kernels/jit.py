"""Compiling Numba kernels, and calling them on tensors with torch's thread count."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

import numba
import torch
from torch import Tensor

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# Numba keeps its thread count per calling thread.
_this_thread = threading.local()

# Building blocks: compiled into the kernels that call them.
inline = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
routine = numba.njit(no_cpython_wrapper=True, **_OPTIONS)


def threaded(function: Callable[..., None]) -> Callable[..., None]:
    """A kernel with a `prange`, cached on disk.

    It takes contiguous CPU tensors as arrays, and is called with autograd off.
    """
    try:
        kernel = numba.njit(parallel=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Numba found no folder that it may write to.
        kernel = numba.njit(parallel=True, **_OPTIONS)(function)

    @wraps(kernel, updated=())
    def launch(*arguments: Any) -> None:
        _follow_torch_threads()
        kernel(*[a.numpy() if isinstance(a, Tensor) else a for a in arguments])

    return launch


def thread_count() -> int:
    return min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def suits_numba(*tensors: Tensor) -> bool:
    return all(tensor.is_cpu and tensor.dtype == torch.float32 for tensor in tensors)


def _follow_torch_threads() -> None:
    wanted = torch.get_num_threads()
    if getattr(_this_thread, "count", None) == wanted:
        return
    _this_thread.count = wanted
    numba.set_num_threads(thread_count())
    # Starting Numba's pool resets the thread count of an OpenMP runtime that it shares with torch.
    if torch.get_num_threads() != wanted:
        torch.set_num_threads(wanted)
