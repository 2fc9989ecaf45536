"""The selective scan as a few large PyTorch operations, for GPUs on which no kernel runs."""

from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from segssm.kernels.scan_reference import scan_with


def scan(*tensors: Tensor) -> Tensor:
    # All 72 scans' states would take gigabytes, so the backward pass recomputes them.
    return checkpoint(
        scan_with, _Recurrence.apply, *tensors, use_reentrant=False, preserve_rng_state=False
    )


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, decay: Tensor, drive: Tensor) -> Tensor:
        states = _solve(decay, drive.clone())
        ctx.save_for_backward(decay, states)
        return states

    @staticmethod
    def backward(ctx: Any, grad_states: Tensor) -> tuple[Tensor, Tensor]:
        decay, states = ctx.saved_tensors
        # The gradient obeys the same recurrence backwards, with each decay one step later.
        grad_drive = _solve(decay.roll(-1, 2).flip(2), grad_states.flip(2)).flip(2)
        grad_decay = grad_drive * states.roll(1, 2)
        grad_decay[:, :, 0] = 0
        return grad_decay, grad_drive


def _solve(decay: Tensor, drive: Tensor) -> Tensor:
    """Turn `drive` into the states, in place: merge pairs of steps, solve those, fill the gaps."""
    length = drive.shape[2]
    if length > 1:
        odd_decay, odd = decay[:, :, 1::2], drive[:, :, 1::2]
        odd.addcmul_(odd_decay, drive[:, :, : length - 1 : 2])
        _solve(odd_decay * decay[:, :, : length - 1 : 2], odd)
        drive[:, :, 2::2].addcmul_(decay[:, :, 2::2], drive[:, :, 1 : length - 1 : 2])
    return drive
