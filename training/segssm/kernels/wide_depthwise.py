"""A depthwise convolution of any odd size: S5Utis's strips, and S4's image-wide kernels.

The CPU kernel works on one line of pixels and one block of channels at a time. A line runs along
the filter's longer side. The output and both gradients are then all the same 1D correlation.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba import prange
from numpy import ndarray
from torch import Tensor

from segssm.kernels.jit import inline, routine, suits_numba, thread_count, threaded
from segssm.kernels.lane_maths import add_first
from segssm.kernels.lanes import LANES, load, load_first, splat, store, store_first

# `_correlate` makes four outputs at once, so it reaches up to three places past a line's ends.
MARGIN = 3


def wide_depthwise(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Like `conv2d` with one group per channel and zero padding that keeps the size."""
    if not suits_numba(x, weight):
        return reference(x, weight, bias)
    bias = weight.new_zeros(len(weight)) if bias is None else bias
    vertical = weight.shape[2] > weight.shape[3]
    taps = weight[:, 0].permute((2, 1, 0) if vertical else (1, 2, 0)).contiguous()
    convolve = _Depthwise.apply if torch.is_grad_enabled() else _run_forward
    return convolve(x.permute(0, 2, 3, 1).contiguous(), taps, bias, vertical).permute(0, 3, 1, 2)


def reference(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    padding = weight.shape[2] // 2, weight.shape[3] // 2
    return F.conv2d(x, weight, bias, padding=padding, groups=len(weight))


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, taps: Tensor, bias: Tensor, vertical: bool) -> Tensor:
        ctx.save_for_backward(x, taps)
        ctx.vertical = vertical
        return _run_forward(x, taps, bias, vertical)

    @staticmethod
    def backward(ctx: Any, grad_y: Tensor) -> tuple[Tensor | None, ...]:
        x, taps = ctx.saved_tensors
        grad_y, channels = grad_y.contiguous(), x.shape[3]
        grad_x = _run_forward(grad_y, taps.flip(0, 1), x.new_zeros(channels), ctx.vertical)
        grad_taps = x.new_zeros(thread_count(), *taps.shape)
        grad_bias = x.new_zeros(thread_count(), channels)
        _weight_gradients(x, grad_y, ctx.vertical, grad_taps, grad_bias)
        return grad_x, grad_taps.sum(0), grad_bias.sum(0), None


def _run_forward(x: Tensor, taps: Tensor, bias: Tensor, vertical: bool) -> Tensor:
    y = torch.empty_like(x)
    _forward(x, taps, bias, vertical, y, thread_count())
    return y


@threaded
def _forward(
    x: ndarray, taps: ndarray, bias: ndarray, vertical: bool, y: ndarray, shares: int
) -> None:
    for share in prange(shares):
        _forward_share(x, taps, bias, vertical, y, np.int64(share), shares)


@threaded
def _weight_gradients(
    x: ndarray, grad_y: ndarray, vertical: bool, grad_taps: ndarray, grad_bias: ndarray
) -> None:
    for index in prange(len(grad_taps)):
        share, shares = np.int64(index), len(grad_taps)
        _weight_share(x, grad_y, vertical, grad_taps[share], grad_bias[share], share, shares)


@routine
def _forward_share(
    x: ndarray, taps: ndarray, bias: ndarray, vertical: bool, y: ndarray, share: int, shares: int
) -> None:
    depth, width, channels = taps.shape
    lines, length, step = _geometry(x, vertical)
    signal, out, weights = _line(length), _line(length), _line(width)
    for line in range(len(x) * lines * share // shares, len(x) * lines * (share + 1) // shares):
        for lane in range(0, channels, LANES):
            count = channels - lane
            offset = load_first(bias, lane, count)
            for i in range(length):
                store(out, (MARGIN + i) * LANES, offset)
            for row in _rows_inside(line % lines, lines, depth):
                start = _start(x, vertical, line + row - depth // 2)
                _gather(x, start + lane, step, count, signal, length)
                _gather(taps, row * width * channels + lane, channels, count, weights, width)
                _correlate(signal, length, weights, width, width // 2, out, length)
            start = _start(x, vertical, line) + lane
            for i in range(length):
                store_first(y, start + i * step, count, load(out, (MARGIN + i) * LANES))


@routine
def _weight_share(
    x: ndarray, grad_y: ndarray, vertical: bool,
    grad_taps: ndarray, grad_bias: ndarray, share: int, shares: int,
) -> None:  # fmt: skip
    depth, width, channels = grad_taps.shape
    lines, length, step = _geometry(x, vertical)
    signal, grads, out = _line(length), _line(length), _line(width)
    for line in range(len(x) * lines * share // shares, len(x) * lines * (share + 1) // shares):
        for lane in range(0, channels, LANES):
            count, total = channels - lane, splat(0.0)
            _gather(grad_y, _start(x, vertical, line) + lane, step, count, grads, length)
            for i in range(length):
                total += load(grads, (MARGIN + i) * LANES)
            add_first(grad_bias, lane, count, total)
            for row in _rows_inside(line % lines, lines, depth):
                start, first = _start(x, vertical, line + row - depth // 2), row * width * channels
                _gather(x, start + lane, step, count, signal, length)
                _gather(grad_taps, first + lane, channels, count, out, width)
                _correlate(signal, length, grads, length, width // 2, out, width)
                for i in range(width):
                    value = load(out, (MARGIN + i) * LANES)
                    store_first(grad_taps, first + i * channels + lane, count, value)


@inline
def _correlate(
    signal: ndarray, length: int, taps: ndarray, width: int, centre: int, out: ndarray, outputs: int
) -> None:
    """out[i] += Σ taps[t] · signal[i + t − centre], skipping the taps that meet only padding."""
    for i in range(0, outputs, 4):
        at = (MARGIN + i) * LANES
        a, b = load(out, at), load(out, at + LANES)
        c, d = load(out, at + 2 * LANES), load(out, at + 3 * LANES)
        for t in range(max(0, centre - i - MARGIN), min(width, length + centre - i)):
            tap, source = load(taps, (MARGIN + t) * LANES), at + (t - centre) * LANES
            a += tap * load(signal, source)
            b += tap * load(signal, source + LANES)
            c += tap * load(signal, source + 2 * LANES)
            d += tap * load(signal, source + 3 * LANES)
        store(out, at, a)
        store(out, at + LANES, b)
        store(out, at + 2 * LANES, c)
        store(out, at + 3 * LANES, d)


@inline
def _gather(source: ndarray, start: int, step: int, count: int, line: ndarray, length: int) -> None:
    for i in range(length):
        store(line, (MARGIN + i) * LANES, load_first(source, start + i * step, count))


@routine
def _line(length: int) -> ndarray:
    return np.zeros((length + 2 * MARGIN) * LANES, np.float32)


@inline
def _geometry(x: ndarray, vertical: bool) -> tuple[int, int, int]:
    """The lines in an image, the pixels in a line, and the distance between those in memory."""
    _, rows, columns, channels = x.shape
    return (columns, rows, columns * channels) if vertical else (rows, columns, channels)


@inline
def _start(x: ndarray, vertical: bool, line: int) -> int:
    _, rows, columns, channels = x.shape
    pixel = line // columns * rows * columns + line % columns if vertical else line * columns
    return pixel * channels


@inline
def _rows_inside(line: int, lines: int, depth: int) -> range:
    """The filter's rows that fall inside the image."""
    return range(max(0, depth // 2 - line), min(depth, lines + depth // 2 - line))
