"""The selective scan in plain PyTorch, one pixel at a time. Every backend is held to this."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor


def scan(*tensors: Tensor) -> Tensor:
    return scan_with(_one_step_at_a_time, *tensors)


def scan_with(
    recurrence: Callable[[Tensor, Tensor], Tensor],
    u: Tensor,
    coefficients: Tensor,
    step_weight: Tensor,
    step_bias: Tensor,
    log_decay: Tensor,
    skip: Tensor,
) -> Tensor:
    """The scan, given a solver of h[t] = decay[t]·h[t−1] + drive[t] along axis 2."""
    sequences, r, b, c = unfold(u, coefficients, states=log_decay.shape[1])
    step = F.softplus(r @ step_weight + step_bias[:, None])
    decay = torch.exp(step[..., None, :] * -log_decay.exp()[:, None])
    states = recurrence(decay, (step * sequences)[..., None, :] * b[..., None])
    return fold((states * c[..., None]).sum(-2) + skip[:, None] * sequences, u.shape[1])


def unfold(u: Tensor, coefficients: Tensor, states: int) -> tuple[Tensor, ...]:
    """u, r, B and C as (batch, 4, pixels, width), each direction in its own order."""

    def in_order(maps: Tensor) -> Tensor:
        across = maps[:, :, :, 0::2].flatten(1, 2)
        down = maps[:, :, :, 1::2].transpose(1, 2).flatten(1, 2)
        directions = across[:, :, 0], down[:, :, 0], across[:, :, 1].flip(1), down[:, :, 1].flip(1)
        return torch.stack(directions, 1)

    rank = coefficients.shape[-1] - 2 * states
    sequences = in_order(u[:, :, :, None].expand(-1, -1, -1, 4, -1))
    return sequences, *in_order(coefficients).split([rank, states, states], -1)


def fold(sequences: Tensor, rows: int) -> Tensor:
    """Put each direction's pixels back in place and sum them."""
    across, down = (sequences[:, :2] + sequences[:, 2:].flip(2)).unbind(1)
    return across.unflatten(1, (rows, -1)) + down.unflatten(1, (-1, rows)).transpose(1, 2)


def _one_step_at_a_time(decay: Tensor, drive: Tensor) -> Tensor:
    states = [torch.zeros_like(drive[:, :, 0])]
    for decay_now, drive_now in zip(decay.unbind(2), drive.unbind(2), strict=True):
        states.append(decay_now * states[-1] + drive_now)
    return torch.stack(states[1:], 2)
