"""Replaying GPU work from CUDA graphs. Run eagerly, these networks mostly wait for Python."""

import os
import threading
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

DEVICE_TYPE = "cuda"
# Calls that run eagerly first, to compile kernels and set up libraries. They are real calls, so
# nothing is done twice, and a size that hardly occurs is never recorded.
WARM_UP_CALLS = 3


@dataclass
class _Recording:
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    result: Any


class Graphs:
    """The recordings of one function, one per size of input. Off a GPU, it just calls it.

    The function must take all that varies as tensors, and never wait for the device. Its result is
    overwritten by the next call. Weights may change in place between calls; if they may also be
    replaced or moved, name their module as `watch`.
    """

    def __init__(self) -> None:
        self.enabled = os.environ.get("SEGSSM_CUDA_GRAPHS") != "0"
        self.recordings: dict[object, _Recording] = {}
        self._calls: Counter[object] = Counter()
        self._places: object = None
        self._thread: int | None = None
        self._stream: Any = None

    def run[T](
        self, function: Callable[..., T], *inputs: Tensor, watch: nn.Module | None = None
    ) -> T:
        if not (self.enabled and inputs[0].device.type == DEVICE_TYPE and self._is_safe_here()):
            return function(*inputs)
        self._forget_if_moved(inputs[0].device, watch)
        key = torch.is_inference_mode_enabled(), *((each.shape, each.dtype) for each in inputs)
        with torch.cuda.device(inputs[0].device):
            if key not in self.recordings:
                self._calls[key] += 1
                if self._calls[key] <= WARM_UP_CALLS:
                    return self._warm_up(function, inputs)
                if not self._record(key, function, inputs):
                    return function(*inputs)
            recording = self.recordings[key]
            for recorded, given in zip(recording.inputs, inputs, strict=True):
                recorded.copy_(given)
            recording.graph.replay()
        return recording.result

    def _is_safe_here(self) -> bool:
        # Two threads would overwrite each other's inputs, and a caller's autocast would stick.
        self._thread = self._thread or threading.get_ident()
        return self._thread == threading.get_ident() and not torch.is_autocast_enabled(DEVICE_TYPE)

    def _forget_if_moved(self, device: torch.device, watch: nn.Module | None) -> None:
        weights = chain(watch.parameters(), watch.buffers()) if watch else ()
        places = device, [each.data_ptr() for each in weights]
        if places != self._places:
            self.recordings.clear()
            self._calls.clear()
            self._places, self._stream = places, torch.cuda.Stream(device)

    def _warm_up[T](self, function: Callable[..., T], inputs: tuple[Tensor, ...]) -> T:
        """Libraries set themselves up per stream, so this uses the one that will record."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            result = function(*inputs)
        torch.cuda.current_stream().wait_stream(self._stream)
        return result

    def _record(
        self, key: object, function: Callable[..., Any], inputs: tuple[Tensor, ...]
    ) -> bool:
        graph, copies = torch.cuda.CUDAGraph(), [each.clone() for each in inputs]
        # Recordings never run at once, so they share their working memory.
        pool = next((each.graph.pool() for each in self.recordings.values()), None)
        try:
            result = self._capture(graph, pool, lambda: function(*copies))
        except RuntimeError as error:
            self.enabled = False
            self.recordings.clear()
            # A capture that broke off leaves the random generator unusable until another ends.
            with suppress(RuntimeError):
                self._capture(torch.cuda.CUDAGraph(), None, copies[0].zero_)
            cause = str(error).partition("\n")[0]
            warnings.warn(f"Running more slowly, without CUDA graphs: {cause}", stacklevel=3)
            return False
        self.recordings[key] = _Recording(graph, copies, result)
        return True

    def _capture[T](self, graph: torch.cuda.CUDAGraph, pool: Any, work: Callable[[], T]) -> T:
        # The outer context restores the caller's stream, which a failed capture does not.
        with (
            torch.cuda.stream(self._stream),
            torch.cuda.graph(graph, pool, self._stream, capture_error_mode="thread_local"),
        ):
            return work()
