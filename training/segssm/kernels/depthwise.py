"""A depthwise 3×3 convolution with an optional SiLU, on (batch, rows, columns, channels)."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba import prange
from numpy import ndarray
from torch import Tensor

from segssm.kernels.jit import routine, suits_numba, thread_count, threaded
from segssm.kernels.lane_maths import add_first, sigmoid, silu_slope
from segssm.kernels.lanes import LANES, load_first, splat, store_first


def depthwise_3x3(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, silu: bool = False
) -> Tensor:
    """`weight` is (3, 3, channels). The border is padded with zeros."""
    if not suits_numba(x, weight):
        return reference(x, weight, bias, silu=silu)
    bias = weight.new_zeros(x.shape[3]) if bias is None else bias
    convolve = _Depthwise.apply if torch.is_grad_enabled() else _run_forward
    return convolve(x.contiguous(), weight.contiguous(), bias, silu)


def reference(x: Tensor, weight: Tensor, bias: Tensor | None, *, silu: bool) -> Tensor:
    filters = weight.permute(2, 0, 1)[:, None]
    y = F.conv2d(x.permute(0, 3, 1, 2), filters, bias, padding=1, groups=x.shape[3])
    return (F.silu(y) if silu else y).permute(0, 2, 3, 1)


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, silu: bool) -> Tensor:
        ctx.save_for_backward(x, weight, bias)
        ctx.silu = silu
        return _run_forward(x, weight, bias, silu)

    @staticmethod
    def backward(ctx: Any, grad_y: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, bias = ctx.saved_tensors
        grad_sum = torch.empty_like(x)
        shares = x.new_zeros(thread_count(), 10, x.shape[3])
        _backward(x, weight, bias, ctx.silu, grad_y.contiguous(), grad_sum, shares)
        grad_x = _run_forward(grad_sum, weight.flip(0, 1), torch.zeros_like(bias), False)
        grads = shares.sum(0)
        return grad_x, grads[:9].view_as(weight), grads[9], None


def _run_forward(x: Tensor, weight: Tensor, bias: Tensor, silu: bool) -> Tensor:
    y = torch.empty_like(x)
    forward_kernel(x, weight, bias, silu, y)
    return y


@threaded
def forward_kernel(x: ndarray, weight: ndarray, bias: ndarray, silu: bool, y: ndarray) -> None:
    for line in prange(x.shape[0] * x.shape[1]):
        _forward_line(x, weight, bias, silu, y, np.int64(line))


@threaded
def _backward(
    x: ndarray, weight: ndarray, bias: ndarray, silu: bool,
    grad_y: ndarray, grad_sum: ndarray, shares: ndarray,
) -> None:  # fmt: skip
    lines = x.shape[0] * x.shape[1]
    for index in prange(len(shares)):
        share = np.int64(index)
        for line in range(lines * share // len(shares), lines * (share + 1) // len(shares)):
            _backward_line(x, weight, bias, silu, grad_y, grad_sum, shares[share], line)


@routine
def _forward_line(
    x: ndarray, weight: ndarray, bias: ndarray, silu: bool, y: ndarray, line: int
) -> None:
    _, _, columns, channels = x.shape
    for lane in range(0, channels, LANES):
        _sum_taps(x, weight, bias, y, line, lane)
        if silu:
            for at in range(
                line * columns * channels + lane, (line + 1) * columns * channels, channels
            ):
                value = load_first(y, at, channels - lane)
                store_first(y, at, channels - lane, value * sigmoid(value))


@routine
def _backward_line(
    x: ndarray, weight: ndarray, bias: ndarray, silu: bool,
    grad_y: ndarray, grad_sum: ndarray, grads: ndarray, line: int,
) -> None:  # fmt: skip
    """Write the gradient before the SiLU, and add to the nine taps' and the bias's gradients."""
    _, rows, columns, channels = x.shape
    for lane in range(0, channels, LANES):
        start, count = line * columns * channels + lane, channels - lane
        if silu:
            _sum_taps(x, weight, bias, grad_sum, line, lane)
        grad_bias = splat(0.0)
        for at in range(start, start + columns * channels, channels):
            grad = load_first(grad_y, at, count)
            if silu:
                value = load_first(grad_sum, at, count)
                grad *= silu_slope(value, sigmoid(value))
            store_first(grad_sum, at, count, grad)
            grad_bias += grad
        add_first(grads, 9 * channels + lane, count, grad_bias)
        for tap_row in range(int(line % rows == 0), 3 - int(line % rows == rows - 1)):
            shift = (tap_row - 1) * columns * channels
            left = middle = right = before = splat(0.0)
            here = load_first(x, start + shift, count)
            for column in range(columns):
                at = start + column * channels
                after = load_first(x, at + shift + channels, count * (column + 1 < columns))
                grad = load_first(grad_sum, at, count)
                left, middle, right = (
                    left + grad * before,
                    middle + grad * here,
                    right + grad * after,
                )
                before, here = here, after
            for tap, grad in enumerate((left, middle, right)):
                add_first(grads, (3 * tap_row + tap) * channels + lane, count, grad)


@routine
def _sum_taps(x: ndarray, weight: ndarray, bias: ndarray, y: ndarray, line: int, lane: int) -> None:
    """The convolution for one block of channels along one row, a row of taps at a time."""
    _, rows, columns, channels = x.shape
    start, count = line * columns * channels + lane, channels - lane
    first, offset = int(line % rows == 0), load_first(bias, lane, count)
    for tap_row in range(first, 3 - int(line % rows == rows - 1)):
        shift, taps = (tap_row - 1) * columns * channels, 3 * tap_row * channels + lane
        left, middle = load_first(weight, taps, count), load_first(weight, taps + channels, count)
        right = load_first(weight, taps + 2 * channels, count)
        before, here = splat(0.0), load_first(x, start + shift, count)
        for column in range(columns):
            at = start + column * channels
            after = load_first(x, at + shift + channels, count * (column + 1 < columns))
            so_far = offset if tap_row == first else load_first(y, at, count)
            store_first(y, at, count, so_far + left * before + middle * here + right * after)
            before, here = here, after
