"""Elementary functions on vectors, to float32 accuracy. The C library's do not vectorise."""

import math

from numpy import ndarray

from segssm.kernels.jit import inline
from segssm.kernels.lanes import Vector, add_to_exponent, at_least, load_first, store_first

LOG2_E = math.log2(math.e)
# Adding this leaves a float32 rounded to an integer, which then sits in its lowest bits.
_ROUNDER = 1.5 * 2**23


@inline
def exp2(x: Vector) -> Vector:
    """2**x for x below 127. It levels out at 2**-60, clear of slow subnormal numbers."""
    x = at_least(x, -60.0)
    rounded = x + _ROUNDER
    f = x - (rounded - _ROUNDER)
    # A minimax fit on [-1/2, 1/2] that is exact at 0, where slow decays need it most.
    high = 0.0555073375 + f * (0.00967151305 + f * 0.00132647273)
    return add_to_exponent(1.0 + f * (0.693146978 + f * (0.240222421 + f * high)), rounded)


@inline
def sigmoid(x: Vector) -> Vector:
    return 1.0 / (1.0 + exp2(at_least(x, -40.0) * -LOG2_E))


@inline
def silu_slope(x: Vector, sigmoid_of_x: Vector) -> Vector:
    return sigmoid_of_x * (1.0 + x * (1.0 - sigmoid_of_x))


@inline
def softplus(x: Vector) -> Vector:
    positive = at_least(x, 0.0)
    small = exp2((x - 2.0 * positive) * LOG2_E)
    # log(1 + small) is 2 atanh(s), whose series converges quickly since s is at most 1/3.
    s = small / (2.0 + small)
    q = s * s
    series = 2.0 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * (2 / 9 + q * (2 / 11)))))
    return positive + s * series


@inline
def add_first(array: ndarray, index: int, count: int, value: Vector) -> None:
    store_first(array, index, count, load_first(array, index, count) + value)
