"""A linear layer for prediction on a CPU.

BLAS libraries spend longer packing H-vmunet's weights and waking threads than multiplying them.
"""

import numpy as np
import torch.nn.functional as F
from numba import prange
from numpy import ndarray
from torch import Tensor

from segssm.kernels.jit import only_predicting, routine, thread_count, threaded
from segssm.kernels.lanes import LANES, load, load_first, load_one, store, store_first

# Rows that share each load of a weight: twelve AVX2 registers of sums.
TILE = 6
# Floats of input that stay in the second-level cache while all the weights pass by.
BLOCK = 32768
_NO_BIAS = np.empty(0, np.float32)


def in_kernel_order(weight: Tensor) -> Tensor:
    """The same (outputs, inputs) matrix, with the outputs adjacent in memory."""
    return weight.t().contiguous().t()


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not only_predicting(x, weight):
        return F.linear(x, weight, bias)
    y = x.new_empty(*x.shape[:-1], weight.shape[0])
    offsets = _NO_BIAS if bias is None else bias
    forward_kernel(x.numpy().ravel(), by_input(weight), offsets, y.numpy().ravel(), thread_count())
    return y


def by_input(weight: Tensor) -> ndarray:
    """(inputs, outputs), which is no copy for a weight in the kernel's order."""
    return np.ascontiguousarray(weight.numpy().T)


@threaded
def forward_kernel(x: ndarray, weight: ndarray, bias: ndarray, y: ndarray, threads: int) -> None:
    inputs, outputs = weight.shape
    rows, panels = len(x) // inputs, -(-outputs // LANES)
    for index in prange(threads):
        share = np.int64(index)
        # Threads split whichever is larger, the input or the weights, and each read the other.
        if rows > outputs:
            first, end = rows * share // threads, rows * (share + 1) // threads
            _multiply(x, weight, bias, y, first, end, np.int64(0), panels)
        else:
            first, end = panels * share // threads, panels * (share + 1) // threads
            _multiply(x, weight, bias, y, np.int64(0), rows, first, end)


@routine
def _multiply(
    x: ndarray, weight: ndarray, bias: ndarray, y: ndarray,
    first_row: int, end_row: int, first_panel: int, end_panel: int,
) -> None:  # fmt: skip
    inputs, outputs = weight.shape
    packed = np.empty(inputs * LANES, np.float32)
    block = TILE * max(1, BLOCK // (TILE * max(inputs, outputs // 4)))
    for start in range(first_row, end_row, block):
        last = min(start + block, end_row) - 1
        for lane in range(first_panel * LANES, end_panel * LANES, LANES):
            count = outputs - lane
            for k in range(inputs):
                store(packed, k * LANES, load_first(weight, k * outputs + lane, count))
            offset = load_first(bias, lane, len(bias) - lane)
            for r0 in range(start, last + 1, TILE):
                # A ragged tile repeats its last row.
                r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
                r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
                s0 = s1 = s2 = s3 = s4 = s5 = offset
                for k in range(inputs):
                    w = load(packed, k * LANES)
                    s0 += w * load_one(x, r0 * inputs + k)
                    s1 += w * load_one(x, r1 * inputs + k)
                    s2 += w * load_one(x, r2 * inputs + k)
                    s3 += w * load_one(x, r3 * inputs + k)
                    s4 += w * load_one(x, r4 * inputs + k)
                    s5 += w * load_one(x, r5 * inputs + k)
                store_first(y, r0 * outputs + lane, count, s0)
                store_first(y, r1 * outputs + lane, count, s1)
                store_first(y, r2 * outputs + lane, count, s2)
                store_first(y, r3 * outputs + lane, count, s3)
                store_first(y, r4 * outputs + lane, count, s4)
                store_first(y, r5 * outputs + lane, count, s5)
