"""The processes that `torchrun` started. A lone process is a team of one."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from segssm.errors import InputError
from segssm.inference.device import choose_device


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader touches the run folder, so nodes need no shared disk for it."""
        return self.rank == 0

    def gather[T](self, value: T) -> list[T]:
        """Every process's value, by rank."""
        values: list[Any] = [value] * self.size
        if self.size > 1:
            dist.all_gather_object(values, value)
        return values

    def from_leader[T](self, compute: Callable[[], T]) -> T:
        """Run `compute` in the leader alone, and give everyone its result or its refusal."""
        if self.size == 1:
            return compute()
        box: list[Any] = [None]
        if self.leads:
            try:
                box[0] = compute()
            except (InputError, OSError) as error:
                box[0] = error
        dist.broadcast_object_list(box)
        if isinstance(box[0], Exception):
            raise box[0]
        return box[0]

    def largest(self, *values: float) -> list[float]:
        """The largest of each value. It goes through the CPU, so no GPU has to wait."""
        if self.size == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64)
        dist.all_reduce(shared, dist.ReduceOp.MAX)
        return shared.tolist()

    def average(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by its mean over the team, in a single message."""
        if self.size == 1 or not tensors:
            return
        flat = torch.cat([tensor.reshape(-1) for tensor in tensors])
        dist.all_reduce(flat)
        pieces = flat.div_(self.size).split([tensor.numel() for tensor in tensors])
        means = [piece.view(each.shape) for piece, each in zip(pieces, tensors, strict=True)]
        torch._foreach_copy_(list(tensors), means)


@contextmanager
def join_team(device_name: str) -> Iterator[Team]:
    device = choose_device(device_name)
    alone = int(os.environ.get("WORLD_SIZE", "1")) == 1
    if device.type == "cuda":
        index = (device.index or 0) if alone else int(os.environ["LOCAL_RANK"])
        if index >= torch.cuda.device_count():
            raise InputError(f"more processes than this node's {torch.cuda.device_count()} GPUs")
        device = torch.device("cuda", index)
        torch.cuda.set_device(device)
    if alone:
        yield Team(device)
        return
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    dist.init_process_group(backend, timeout=timedelta(minutes=30))
    try:
        yield Team(device, dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
