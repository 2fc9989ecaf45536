"""The selective scan with the projections, convolution and gate around it, as one operator.

On a CPU, calling its eight steps from Python takes as long as computing them, so prediction
chains the same kernels inside Numba.
"""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy import ndarray
from torch import Tensor

from segssm.kernels import depthwise, linear, norm, scan_numba
from segssm.kernels.backends import backend_for
from segssm.kernels.jit import composite, only_predicting, routine, thread_count
from segssm.kernels.scan import selective_scan

_linear, _depthwise = linear.forward_kernel.__wrapped__, depthwise.forward_kernel.__wrapped__
_norm, _scan = norm.forward_kernel.__wrapped__, scan_numba.forward_kernel.__wrapped__


class Weights(NamedTuple):
    to_values: Tensor
    to_gate: Tensor
    local_weight: Tensor
    local_bias: Tensor
    to_coefficients: Tensor
    step_weight: Tensor
    step_bias: Tensor
    log_decay: Tensor
    skip: Tensor
    norm_weight: Tensor
    norm_bias: Tensor
    to_output: Tensor


def gated_scan(x: Tensor, weights: Weights, eps: float) -> Tensor:
    """From (batch, rows, columns, channels) to the same shape."""
    if not only_predicting(x, weights.skip) or backend_for(x.device)[0] != "numba":
        return step_by_step(x, weights, eps)
    arrays = [
        linear.by_input(weight) if name.startswith("to_") else np.ascontiguousarray(weight.numpy())
        for name, weight in zip(Weights._fields, weights, strict=True)
    ]
    x = x.contiguous()
    y = torch.empty_like(x)
    _chained(x, *arrays, eps, y, thread_count())
    return y


def step_by_step(x: Tensor, w: Weights, eps: float) -> Tensor:
    u = depthwise.depthwise_3x3(F.linear(x, w.to_values), w.local_weight, w.local_bias, silu=True)
    coefficients = F.linear(u, w.to_coefficients).unflatten(-1, (4, -1))
    y = selective_scan(u, coefficients, w.step_weight, w.step_bias, w.log_decay, w.skip)
    gated = norm.layer_norm(y, w.norm_weight, w.norm_bias, eps, gate=F.linear(x, w.to_gate))
    return F.linear(gated, w.to_output)


@composite
def _chained(
    x: ndarray, to_values: ndarray, to_gate: ndarray, local_weight: ndarray, local_bias: ndarray,
    to_coefficients: ndarray, step_weight: ndarray, step_bias: ndarray, log_decay: ndarray,
    skip: ndarray, norm_weight: ndarray, norm_bias: ndarray, to_output: ndarray,
    eps: float, y: ndarray, threads: int,
) -> None:  # fmt: skip
    batch, rows, columns, _ = x.shape
    wide, no_bias = (batch, rows, columns, len(local_bias)), np.empty(0, np.float32)
    values, u = np.empty(wide, np.float32), np.empty(wide, np.float32)
    _linear(x.ravel(), to_values, no_bias, values.ravel(), threads)
    _depthwise(values, local_weight, local_bias, np.bool_(1), u)
    coefficients = np.empty((batch, rows, columns, 4, to_coefficients.shape[1] // 4), np.float32)
    _linear(u.ravel(), to_coefficients, no_bias, coefficients.ravel(), threads)
    sums, no_states = np.empty((2, *wide), np.float32), np.empty((batch * 4, 0, 0, 0), np.float32)
    _scan(u, coefficients, step_weight, step_bias, log_decay, skip, sums, no_states, threads)
    # The values and u are no longer needed, and their memory is still in the cache.
    gate, gated = values.ravel(), u.ravel()
    _linear(x.ravel(), to_gate, no_bias, gate, threads)
    _norm(norm_weight, norm_bias, eps, _add_halves(sums.ravel()), gate, gated, threads)
    _linear(gated, to_output, no_bias, y.ravel(), threads)


@routine
def _add_halves(values: ndarray) -> ndarray:
    first, second = values[: len(values) // 2], values[len(values) // 2 :]
    for index in range(len(first)):
        first[index] += second[index]
    return first
