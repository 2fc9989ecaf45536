"""CUDA graphs imitated on a CPU, under the same rules.

A replay runs no Python: it repeats the recorded operations on the recorded memory. Reading a
value on the host, or making a tensor from host data, breaks a recording.
"""

from contextlib import contextmanager, nullcontext
from unittest.mock import Mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from segssm.inference import graphs
from segssm.kernels import backends

HOST_ROUND_TRIPS = ("_local_scalar_dense", "nonzero", "equal", "masked_select")


class PretendGraph(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations, self.replays = [], 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation.overloadpacket.__name__
        # A lone number travels as a kernel's argument, and needs no copy.
        if name in HOST_ROUND_TRIPS or (name == "lift_fresh" and args[0].ndim):
            raise RuntimeError(f"{name} is not permitted when stream is capturing\nAdvice")
        result = operation(*args, **(kwargs or {}))
        if not operation.is_view and torch.Tag.inplace_view not in operation.tags:
            self.operations.append((operation, *_pinned([args, result]), kwargs or {}))
        return result

    @torch.no_grad()
    def replay(self):
        self.replays += 1
        # Unlike a real recording, this one has already run once.
        for operation, args, result, kwargs in self.operations if self.replays > 1 else []:
            fresh = operation(*args, **kwargs)
            for old, new in zip(tree_leaves(result), tree_leaves(fresh), strict=True):
                if torch.is_tensor(old) and old.data_ptr() != new.data_ptr():
                    old.copy_(new)

    def pool(self):
        return 0, 1


def _pinned(values):
    """The same memory, whatever happens to the tensors that now point at it."""
    if isinstance(values, list | tuple):
        return [_pinned(each) for each in values]
    return values.detach() if torch.is_tensor(values) else values


def pretend_cuda(monkeypatch):
    @contextmanager
    def capture(graph, pool, stream, capture_error_mode):
        with graph:
            yield

    monkeypatch.setattr(graphs, "DEVICE_TYPE", "cpu")
    monkeypatch.setattr(graphs, "WARM_UP_CALLS", 1)
    # Networks then take the paths that they take on a GPU.
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    monkeypatch.setattr(backends, "_requested", "torch")
    monkeypatch.setattr(torch.cuda, "CUDAGraph", PretendGraph)
    monkeypatch.setattr(torch.cuda, "graph", capture)
    for name in ("device", "stream"):
        monkeypatch.setattr(torch.cuda, name, nullcontext)
    for name in ("Stream", "current_stream"):
        monkeypatch.setattr(torch.cuda, name, Mock())
