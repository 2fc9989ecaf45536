"""Leaky ReLU of an instance norm, or of the sum of two, as UNETR's residual block has them.

PyTorch's instance norm copies a channels-last image to another layout and back. At full
resolution those copies and the separate sum and activation cost as much as the convolutions.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba import prange
from numpy import ndarray
from torch import Tensor

from segssm.kernels.jit import inline, routine, suits_numba, threaded
from segssm.kernels.lanes import LANES, Vector, at_least, load_first, splat, store_first

SLOPE = 0.01
EPSILON = 1e-5


def leaky_instance_norm(x: Tensor, other: Tensor | None = None) -> Tensor:
    """LeakyReLU(IN(x) + IN(other)), on (batch, channels, rows, columns)."""
    branches = [x] if other is None else [x, other]
    if not suits_numba(*branches):
        return reference(*branches)
    maps = [branch.permute(0, 2, 3, 1).contiguous() for branch in branches]
    return _LeakyNorm.apply(*maps).permute(0, 3, 1, 2)


def reference(x: Tensor, other: Tensor | None = None) -> Tensor:
    y = F.instance_norm(x, eps=EPSILON)
    return F.leaky_relu(y if other is None else y + F.instance_norm(other, eps=EPSILON), SLOPE)


class _LeakyNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *branches: Tensor) -> Tensor:
        moments = [_moments(branch) for branch in branches]
        y = torch.empty_like(branches[0])
        _forward(branches[0], moments[0], branches[-1], moments[-1], len(branches) == 2, y)
        ctx.save_for_backward(y, *branches, *moments)
        return y

    @staticmethod
    def backward(ctx: Any, grad_y: Tensor) -> tuple[Tensor, ...]:
        y, *saved = ctx.saved_tensors
        grad_y, count, grads = grad_y.contiguous(), len(saved) // 2, []
        for x, moments in zip(saved[:count], saved[count:], strict=True):
            by_row, grad_x = _per_row(x), torch.empty_like(x)
            _row_projections(x, moments, y, grad_y, by_row)
            _backward(x, moments, y, grad_y, by_row.mean(1), grad_x)
            grads.append(grad_x)
        return tuple(grads)


def _per_row(x: Tensor) -> Tensor:
    return x.new_empty(*x.shape[:2], 2, x.shape[3])


def _moments(x: Tensor) -> Tensor:
    """Means and reciprocal deviations, (batch, 2, channels), pooled from those of the rows."""
    by_row = _per_row(x)
    _row_moments(x, by_row)
    means, variances = by_row.unbind(2)
    mean = means.mean(1, keepdim=True)
    variance = (variances + (means - mean).square()).mean(1, keepdim=True)
    return torch.cat([mean, (variance + EPSILON).rsqrt()], 1)


@threaded
def _row_moments(x: ndarray, by_row: ndarray) -> None:
    for line in prange(x.shape[0] * x.shape[1]):
        _moments_line(x, by_row, np.int64(line))


@threaded
def _forward(
    x: ndarray, moments: ndarray, other: ndarray, other_moments: ndarray, both: bool, y: ndarray
) -> None:
    for line in prange(x.shape[0] * x.shape[1]):
        _forward_line(x, moments, other, other_moments, both, y, np.int64(line))


@threaded
def _row_projections(
    x: ndarray, moments: ndarray, y: ndarray, grad_y: ndarray, by_row: ndarray
) -> None:
    for line in prange(x.shape[0] * x.shape[1]):
        _projections_line(x, moments, y, grad_y, by_row, np.int64(line))


@threaded
def _backward(
    x: ndarray, moments: ndarray, y: ndarray, grad_y: ndarray, projections: ndarray, grad_x: ndarray
) -> None:
    for line in prange(x.shape[0] * x.shape[1]):
        _backward_line(x, moments, y, grad_y, projections, grad_x, np.int64(line))


@routine
def _moments_line(x: ndarray, by_row: ndarray, line: int) -> None:
    _, _, columns, channels = x.shape
    for lane in range(0, channels, LANES):
        count, sums, squares = channels - lane, splat(0.0), splat(0.0)
        for at in _places(x, line, lane):
            sums += load_first(x, at, count)
        mean = sums / columns
        for at in _places(x, line, lane):
            centred = load_first(x, at, count) - mean
            squares += centred * centred
        _store_pair(by_row, line, lane, mean, squares / columns)


@routine
def _forward_line(
    x: ndarray, moments: ndarray, other: ndarray, other_moments: ndarray,
    both: bool, y: ndarray, line: int,
) -> None:  # fmt: skip
    _, rows, _, channels = x.shape
    for lane in range(0, channels, LANES):
        count = channels - lane
        mean, scale = _load_pair(moments, line // rows, lane)
        other_mean, other_scale = _load_pair(other_moments, line // rows, lane)
        for at in _places(x, line, lane):
            value = (load_first(x, at, count) - mean) * scale
            if both:
                value += (load_first(other, at, count) - other_mean) * other_scale
            store_first(y, at, count, at_least(value, value * SLOPE))


@routine
def _projections_line(
    x: ndarray, moments: ndarray, y: ndarray, grad_y: ndarray, by_row: ndarray, line: int
) -> None:
    """The mean of the norm's output gradient, and of its product with that output."""
    _, rows, columns, channels = x.shape
    for lane in range(0, channels, LANES):
        count, plain, weighted = channels - lane, splat(0.0), splat(0.0)
        mean, scale = _load_pair(moments, line // rows, lane)
        for at in _places(x, line, lane):
            grad = _before_activation(y, grad_y, at, count)
            plain += grad
            weighted += grad * (load_first(x, at, count) - mean)
        _store_pair(by_row, line, lane, plain / columns, weighted * scale / columns)


@routine
def _backward_line(
    x: ndarray, moments: ndarray, y: ndarray, grad_y: ndarray,
    projections: ndarray, grad_x: ndarray, line: int,
) -> None:  # fmt: skip
    _, rows, _, channels = x.shape
    for lane in range(0, channels, LANES):
        count = channels - lane
        mean, scale = _load_pair(moments, line // rows, lane)
        plain, weighted = _load_pair(projections, line // rows, lane)
        for at in _places(x, line, lane):
            normed = (load_first(x, at, count) - mean) * scale
            grad = _before_activation(y, grad_y, at, count) - plain - normed * weighted
            store_first(grad_x, at, count, grad * scale)


@inline
def _before_activation(y: ndarray, grad_y: ndarray, at: int, count: int) -> Vector:
    positive = at_least(load_first(y, at, count), 0.0)
    is_positive = positive / at_least(positive, 1e-37)
    return load_first(grad_y, at, count) * (SLOPE + (1 - SLOPE) * is_positive)


@inline
def _places(x: ndarray, line: int, lane: int) -> range:
    size = x.shape[2] * x.shape[3]
    return range(line * size + lane, (line + 1) * size, x.shape[3])


@inline
def _load_pair(pairs: ndarray, index: int, lane: int) -> tuple[Vector, Vector]:
    channels = pairs.shape[-1]
    at, count = 2 * index * channels + lane, channels - lane
    return load_first(pairs, at, count), load_first(pairs, at + channels, count)


@inline
def _store_pair(pairs: ndarray, index: int, lane: int, first: Vector, second: Vector) -> None:
    channels = pairs.shape[-1]
    at, count = 2 * index * channels + lane, channels - lane
    store_first(pairs, at, count, first)
    store_first(pairs, at + channels, count, second)
