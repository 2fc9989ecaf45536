"""LayerNorm over the last axis, optionally times SiLU of a gate.

PyTorch's CPU kernel has a high cost per row, and H-vmunet's rows are as short as 16 channels.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba import prange
from numpy import ndarray
from torch import Tensor

from segssm.kernels.jit import routine, suits_numba, thread_count, threaded
from segssm.kernels.lane_maths import add_first, sigmoid, silu_slope
from segssm.kernels.lanes import LANES, keep_first, load_first, load_one, splat, store_first, total

# Rows are handled in groups, one pass at a time, so that their long dependency chains overlap.
GROUP = 32


def layer_norm(
    x: Tensor, weight: Tensor, bias: Tensor, eps: float, gate: Tensor | None = None
) -> Tensor:
    # An empty gate stands for none, so that one compiled kernel serves both cases.
    gates = x.new_empty(0) if gate is None else gate
    if not suits_numba(x, weight, gates):
        return reference(x, weight, bias, eps, gate)
    normalise = _LayerNorm.apply if torch.is_grad_enabled() else _run_forward
    return normalise(x.contiguous(), weight, bias, eps, gates.contiguous())


def reference(x: Tensor, weight: Tensor, bias: Tensor, eps: float, gate: Tensor | None) -> Tensor:
    y = F.layer_norm(x, weight.shape, weight, bias, eps)
    return y if gate is None else y * F.silu(gate)


class _LayerNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, eps: float, gate: Tensor
    ) -> Tensor:
        ctx.save_for_backward(x, weight, bias, gate)
        ctx.eps = eps
        return _run_forward(x, weight, bias, eps, gate)

    @staticmethod
    def backward(ctx: Any, grad_y: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, bias, gate = ctx.saved_tensors
        grad_x, grad_gate = torch.empty_like(x), torch.empty_like(gate)
        shares = x.new_zeros(thread_count(), 2, len(weight))
        flat = [each.view(-1) for each in (x, gate, grad_y.contiguous(), grad_x, grad_gate)]
        _backward(weight, bias, ctx.eps, *flat, shares)
        grad_weight, grad_bias = shares.sum(0)
        return grad_x, grad_weight, grad_bias, None, grad_gate


def _run_forward(x: Tensor, weight: Tensor, bias: Tensor, eps: float, gate: Tensor) -> Tensor:
    y = torch.empty_like(x)
    forward_kernel(weight, bias, eps, x.view(-1), gate.view(-1), y.view(-1), thread_count())
    return y


@threaded
def forward_kernel(
    weight: ndarray, bias: ndarray, eps: float, x: ndarray, gate: ndarray, y: ndarray, shares: int
) -> None:
    for share in prange(shares):
        own = _own_rows(len(x), len(weight), np.int64(share), shares)
        _forward_rows(weight, bias, eps, x[own], gate[own], y[own])


@threaded
def _backward(
    weight: ndarray, bias: ndarray, eps: float, x: ndarray, gate: ndarray,
    grad_y: ndarray, grad_x: ndarray, grad_gate: ndarray, shares: ndarray,
) -> None:  # fmt: skip
    for share in prange(len(shares)):
        own = _own_rows(len(x), len(weight), np.int64(share), len(shares))
        _backward_rows(
            weight, bias, eps, x[own], gate[own],
            grad_y[own], grad_x[own], grad_gate[own], shares[share],
        )  # fmt: skip


@routine
def _own_rows(size: int, channels: int, share: int, shares: int) -> slice:
    rows = size // channels
    return slice(rows * share // shares * channels, rows * (share + 1) // shares * channels)


@routine
def _forward_rows(
    weight: ndarray, bias: ndarray, eps: float, x: ndarray, gate: ndarray, y: ndarray
) -> None:
    channels = len(weight)
    means, scales = np.empty(GROUP, np.float32), np.empty(GROUP, np.float32)
    for start in range(0, len(x), GROUP * channels):
        rows = _moments(x, start, channels, eps, means, scales)
        for lane in range(0, channels, LANES):
            count = channels - lane
            gain, offset = load_first(weight, lane, count), load_first(bias, lane, count)
            for row in range(rows):
                at = start + row * channels + lane
                normed = (load_first(x, at, count) - load_one(means, row)) * load_one(scales, row)
                value = normed * gain + offset
                if len(gate):
                    z = load_first(gate, at, count)
                    value *= z * sigmoid(z)
                store_first(y, at, count, value)


@routine
def _backward_rows(
    weight: ndarray, bias: ndarray, eps: float, x: ndarray, gate: ndarray,
    grad_y: ndarray, grad_x: ndarray, grad_gate: ndarray, grads: ndarray,
) -> None:  # fmt: skip
    channels = len(weight)
    means, scales = np.empty(GROUP, np.float32), np.empty(GROUP, np.float32)
    for start in range(0, len(x), GROUP * channels):
        rows = _moments(x, start, channels, eps, means, scales)
        # First the gradient of the normalised values, which grad_x holds meanwhile.
        for lane in range(0, channels, LANES):
            count = channels - lane
            gain, offset = load_first(weight, lane, count), load_first(bias, lane, count)
            grad_gain = grad_offset = splat(0.0)
            for row in range(rows):
                at = start + row * channels + lane
                normed = (load_first(x, at, count) - load_one(means, row)) * load_one(scales, row)
                grad = load_first(grad_y, at, count)
                if len(gate):
                    z = load_first(gate, at, count)
                    opening = sigmoid(z)
                    through_gate = grad * (normed * gain + offset) * silu_slope(z, opening)
                    store_first(grad_gate, at, count, through_gate)
                    grad *= z * opening
                grad_gain, grad_offset = grad_gain + grad * normed, grad_offset + grad
                store_first(grad_x, at, count, grad * gain)
            add_first(grads, lane, count, grad_gain)
            add_first(grads, channels + lane, count, grad_offset)
        for row in range(rows):
            mean, scale, first = load_one(means, row), load_one(scales, row), start + row * channels
            plain = weighted = splat(0.0)
            for lane in range(0, channels, LANES):
                grad = load_first(grad_x, first + lane, channels - lane)
                plain += grad
                weighted += grad * (load_first(x, first + lane, channels - lane) - mean)
            share = scale / np.float32(channels)
            shift, slope = total(plain) * share, total(weighted) * share * scale * scale
            for lane in range(0, channels, LANES):
                at, count = first + lane, channels - lane
                correction = (load_first(x, at, count) - mean) * slope + shift
                store_first(grad_x, at, count, load_first(grad_x, at, count) * scale - correction)


@routine
def _moments(
    x: ndarray, start: int, channels: int, eps: float, means: ndarray, scales: ndarray
) -> int:
    """The mean and reciprocal deviation of a group's rows. Returns how many there are."""
    rows = min(GROUP, (len(x) - start) // channels)
    for row in range(rows):
        sums = splat(0.0)
        for lane in range(0, channels, LANES):
            sums += load_first(x, start + row * channels + lane, channels - lane)
        means[row] = total(sums) / np.float32(channels)
    for row in range(rows):
        squares = splat(0.0)
        for lane in range(0, channels, LANES):
            value = load_first(x, start + row * channels + lane, channels - lane)
            centred = keep_first(value - load_one(means, row), channels - lane)
            squares += centred * centred
        scales[row] = total(squares)
    for row in range(rows):
        scales[row] = np.float32(1) / np.sqrt(scales[row] / np.float32(channels) + np.float32(eps))
    return rows
