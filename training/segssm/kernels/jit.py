"""Compiling Numba kernels, and calling them on tensors with torch's thread count."""

import threading
import zlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numba
import torch
from torch import Tensor

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# Numba keeps its thread count per calling thread.
_this_thread = threading.local()

# Building blocks: compiled into the kernels that call them.
_NO_PYTHON_ENTRY: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
inline: Any = numba.njit(forceinline=True, **_NO_PYTHON_ENTRY)
routine: Any = numba.njit(**_NO_PYTHON_ENTRY)


def threaded(function: Callable[..., None], *, parallel: bool = True) -> Any:
    """A kernel with a `prange`, cached on disk.

    It takes CPU tensors as arrays, and is called with autograd off. Other kernels call its
    `__wrapped__`.
    """
    # Numba's cache notices edits to the kernel's own file only, so its name carries the rest.
    function.__qualname__ += f"_{_sources_digest()}"
    try:
        kernel = numba.njit(parallel=parallel, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Numba found no folder that it may write to.
        kernel = numba.njit(parallel=parallel, **_OPTIONS)(function)

    @wraps(kernel, updated=())
    def launch(*arguments: Any) -> None:
        _follow_torch_threads()
        kernel(*[a.numpy() if isinstance(a, Tensor) else a for a in arguments])

    return launch


def composite(function: Callable[..., None]) -> Any:
    """Like `threaded`, for a kernel that only calls other kernels."""
    return threaded(function, parallel=False)


def thread_count() -> int:
    return min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def suits_numba(*tensors: Tensor) -> bool:
    return all(tensor.is_cpu and tensor.dtype == torch.float32 for tensor in tensors)


def only_predicting(*tensors: Tensor) -> bool:
    """Whether a float32 CPU kernel that has no backward pass may run."""
    return not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu")) and suits_numba(
        *tensors
    )


@cache
def _sources_digest() -> str:
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    compiled = [each for each in sources if b"from numba" in each or b"kernels.jit" in each]
    return f"{zlib.crc32(b''.join(compiled)):08x}"


def _follow_torch_threads() -> None:
    wanted = torch.get_num_threads()
    if getattr(_this_thread, "count", None) == wanted:
        return
    _this_thread.count = wanted
    numba.set_num_threads(thread_count())
    # Starting Numba's pool resets the thread count of an OpenMP runtime that it shares with torch.
    if torch.get_num_threads() != wanted:
        torch.set_num_threads(wanted)
