"""The selective scan on a CPU, with channels in vector lanes.

A task walks one direction of one image in chunks of pixels, so that its working set stays in the
first-level cache. Directions are index arithmetic. For training, the forward pass keeps the state
at the start of each chunk, and the backward pass recomputes the rest.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from numpy import ndarray
from torch import Tensor

from segssm.kernels.jit import inline, routine, thread_count, threaded
from segssm.kernels.lane_maths import LOG2_E, exp2, sigmoid, softplus
from segssm.kernels.lanes import (
    LANES,
    Vector,
    load,
    load_first,
    load_one,
    splat,
    store,
    store_first,
    store_one,
    total,
)

CHUNK = 16

# u, coefficients, step_weight, step_bias, log_decay and skip, as `selective_scan` describes them.
Inputs = tuple[ndarray, ...]


def scan(*tensors: Tensor) -> Tensor:
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
        return _Scan.apply(*tensors)
    return _run_forward(tensors, kept_chunks=0)[0]


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *tensors: Tensor) -> Tensor:
        pixels = tensors[0].shape[1] * tensors[0].shape[2]
        y, starts = _run_forward(tensors, kept_chunks=-(-pixels // CHUNK))
        ctx.save_for_backward(starts, *tensors)
        return y

    @staticmethod
    def backward(ctx: Any, grad_y: Tensor) -> tuple[Tensor, ...]:
        starts, u, coefficients, *weights = ctx.saved_tensors
        rank, states = weights[0].shape[1], weights[2].shape[1]
        grad_u, grad_coefficients = u.new_empty(2, *u.shape), torch.empty_like(coefficients)
        grad_weights = u.new_zeros(len(u), 4, rank + 1 + states + 1, starts.shape[2] * LANES)
        outputs = grad_u, grad_coefficients, grad_weights
        _backward(u, coefficients, *weights, starts, grad_y.contiguous(), *outputs)
        parts = grad_weights.sum(0)[..., : u.shape[3]].split([rank, 1, states, 1], 1)
        shaped = [part.reshape(weight.shape) for part, weight in zip(parts, weights, strict=True)]
        return grad_u[0] + grad_u[1], grad_coefficients, *shaped


def _run_forward(tensors: tuple[Tensor, ...], kept_chunks: int) -> tuple[Tensor, Tensor]:
    u, log_decay = tensors[0], tensors[4]
    blocks = -(-u.shape[3] // LANES)
    # Row and column scans run side by side, so each has its own sum.
    y = u.new_empty(2, *u.shape)
    starts = u.new_empty(len(u) * 4, kept_chunks, blocks, log_decay.shape[1] * LANES)
    forward_kernel(*tensors, y, starts, thread_count())
    return y[0] + y[1], starts


@threaded
def forward_kernel(
    u: ndarray, coefficients: ndarray, step_weight: ndarray, step_bias: ndarray,
    log_decay: ndarray, skip: ndarray, y: ndarray, starts: ndarray, threads: int,
) -> None:  # fmt: skip
    blocks = -(-u.shape[3] // LANES)
    shares = min(blocks, -(-threads // (2 * len(u))))
    for index in prange(len(u) * 2 * shares):
        task = np.int64(index)
        image, axis, share = task // (2 * shares), task // shares % 2, task % shares
        for k in range(axis, 4, 2):
            weights = step_weight[k], step_bias[k], log_decay[k], skip[k]
            _forward_direction(
                (u[image], coefficients[image], *weights), k,
                blocks * share // shares, blocks * (share + 1) // shares,
                y[axis, image], starts[image * 4 + k],
            )  # fmt: skip


@threaded
def _backward(
    u: ndarray, coefficients: ndarray, step_weight: ndarray, step_bias: ndarray,
    log_decay: ndarray, skip: ndarray, starts: ndarray, grad_y: ndarray,
    grad_u: ndarray, grad_coefficients: ndarray, grad_weights: ndarray,
) -> None:  # fmt: skip
    for index in prange(len(u) * 2):
        image, axis = np.int64(index) // 2, np.int64(index) % 2
        for k in range(axis, 4, 2):
            weights = step_weight[k], step_bias[k], log_decay[k], skip[k]
            _backward_direction(
                (u[image], coefficients[image], *weights), k,
                starts[image * 4 + k], grad_y[image],
                grad_u[axis, image], grad_coefficients[image], grad_weights[image, k],
            )  # fmt: skip


@routine
def _forward_direction(
    inputs: Inputs, direction: int, first_block: int, end_block: int, y: ndarray, starts: ndarray
) -> None:
    u, coefficients, step_weight, _, log_decay, skip = inputs
    channels, rank, states = u.shape[2], len(step_weight), len(log_decay)
    rates, state = _decay_rates(log_decay), _vectors(end_block * states)
    pixels, places = np.empty(CHUNK, np.int64), np.empty(CHUNK, np.int64)
    raw, step, drive, out = _vectors(CHUNK), _vectors(CHUNK), _vectors(CHUNK), _vectors(CHUNK)
    for chunk in range(-(-u.shape[0] * u.shape[1] // CHUNK)):
        length = _locate(coefficients, direction, chunk, pixels, places)
        for block in range(first_block, end_block):
            lane, count = block * LANES, channels - block * LANES
            _steps(inputs, lane, pixels, places, length, raw, step, drive)
            passed = load_first(skip, lane, count)
            for t in range(length):
                at = load_one(pixels, t) * channels + lane
                earlier = load_first(y, at, count) if direction >= 2 else splat(0.0)
                store(out, t * LANES, earlier + passed * load_first(u, at, count))
            for n in range(states):
                slot, b, c = (block * states + n) * LANES, rank + n, rank + states + n
                rate, h = load(rates, slot), load(state, slot)
                if len(starts):
                    store(starts, chunk * starts.shape[1] * states * LANES + slot, h)
                for t in range(length):
                    decay = exp2(load(step, t * LANES) * rate)
                    h = decay * h + load(drive, t * LANES) * _coefficient(
                        coefficients, places, t, b
                    )
                    _add(out, t * LANES, h * _coefficient(coefficients, places, t, c))
                store(state, slot, h)
            for t in range(length):
                store_first(y, load_one(pixels, t) * channels + lane, count, load(out, t * LANES))


@routine
def _backward_direction(
    inputs: Inputs, direction: int, starts: ndarray, grad_y: ndarray,
    grad_u: ndarray, grad_coefficients: ndarray, grad_weights: ndarray,
) -> None:  # fmt: skip
    u, coefficients, step_weight, _, log_decay, skip = inputs
    channels, rank, states = u.shape[2], len(step_weight), len(log_decay)
    blocks, width, padded = starts.shape[1], rank + 2 * states, grad_weights.shape[1]
    rates, carried = _decay_rates(log_decay), _vectors(blocks * states)
    pixels, places = np.empty(CHUNK, np.int64), np.empty(CHUNK, np.int64)
    raw, step, drive, grad_out = _vectors(CHUNK), _vectors(CHUNK), _vectors(CHUNK), _vectors(CHUNK)
    decays, decayed = _vectors(CHUNK), _vectors(CHUNK)
    grad_step, grad_drive, partial = _vectors(CHUNK), _vectors(CHUNK), _vectors(width * CHUNK)
    zero = splat(0.0)
    for chunk in range(len(starts) - 1, -1, -1):
        length = _locate(coefficients, direction, chunk, pixels, places)
        for block in range(blocks):
            lane, count = block * LANES, channels - block * LANES
            _steps(inputs, lane, pixels, places, length, raw, step, drive)
            for t in range(length):
                at = load_one(pixels, t) * channels + lane
                store(grad_out, t * LANES, load_first(grad_y, at, count))
                store(grad_step, t * LANES, zero)
                store(grad_drive, t * LANES, zero)

            for n in range(states):
                slot = (block * states + n) * LANES
                b, c = rank + n, rank + states + n
                rate, h = load(rates, slot), load(starts, chunk * blocks * states * LANES + slot)
                for t in range(length):
                    decay = exp2(load(step, t * LANES) * rate)
                    store(decays, t * LANES, decay)
                    store(decayed, t * LANES, decay * h)
                    h = decay * h + load(drive, t * LANES) * _coefficient(
                        coefficients, places, t, b
                    )
                    _add(partial, (c * CHUNK + t) * LANES, load(grad_out, t * LANES) * h)
                grad_h, later_decay, grad_rate = load(carried, slot), splat(1.0), zero
                for t in range(length - 1, -1, -1):
                    read_out = load(grad_out, t * LANES) * _coefficient(coefficients, places, t, c)
                    grad_h = grad_h * later_decay + read_out
                    later_decay = load(decays, t * LANES)
                    _add(partial, (b * CHUNK + t) * LANES, grad_h * load(drive, t * LANES))
                    _add(grad_drive, t * LANES, grad_h * _coefficient(coefficients, places, t, b))
                    grad_exponent = grad_h * load(decayed, t * LANES)
                    _add(grad_step, t * LANES, grad_exponent * rate)
                    grad_rate += grad_exponent * load(step, t * LANES)
                store(carried, slot, grad_h * later_decay)
                _add(grad_weights, (rank + 1 + n) * padded + lane, grad_rate * rate / LOG2_E)

            passed, grad_bias, grad_skip = load_first(skip, lane, count), zero, zero
            for t in range(length):
                at, own = load_one(pixels, t) * channels + lane, t * LANES
                value = load_first(u, at, count)
                through = load(grad_drive, own) * load(step, own) + load(grad_out, own) * passed
                earlier = load_first(grad_u, at, count) if direction >= 2 else zero
                store_first(grad_u, at, count, earlier + through)
                grad_skip += load(grad_out, own) * value
                grad_raw = load(grad_step, own) * (1 / LOG2_E) + load(grad_drive, own) * value
                grad_raw *= sigmoid(load(raw, own))
                store(raw, own, grad_raw)
                grad_bias += grad_raw
            _add(grad_weights, rank * padded + lane, grad_bias)
            _add(grad_weights, (rank + 1 + states) * padded + lane, grad_skip)
            for r in range(rank):
                weight, grad_weight = load_first(step_weight, r * channels + lane, count), zero
                for t in range(length):
                    grad_weight += load(raw, t * LANES) * _coefficient(coefficients, places, t, r)
                    _add(partial, (r * CHUNK + t) * LANES, load(raw, t * LANES) * weight)
                _add(grad_weights, r * padded + lane, grad_weight)

        # Lanes are summed once per chunk, after every block has added its share.
        for j in range(width):
            for t in range(length):
                summed = total(load(partial, (j * CHUNK + t) * LANES))
                store_one(grad_coefficients, load_one(places, t) + j, summed)
                store(partial, (j * CHUNK + t) * LANES, zero)


@routine
def _vectors(count: int) -> ndarray:
    """Zeroed scratch space that starts on a cache line."""
    space = np.zeros((count + 1) * LANES, np.float32)
    return space[-np.int64(space.ctypes.data) % 64 // 4 :]


@inline
def _add(array: ndarray, index: int, value: Vector) -> None:
    store(array, index, load(array, index) + value)


@routine
def _decay_rates(log_decay: ndarray) -> ndarray:
    """A / ln 2, one vector per block of channels and state."""
    states, channels = log_decay.shape
    blocks = -(-channels // LANES)
    rates = _vectors(blocks * states)
    for block in range(blocks):
        for n in range(states):
            log = load_first(log_decay, n * channels + block * LANES, channels - block * LANES)
            store(rates, (block * states + n) * LANES, exp2(log * LOG2_E) * -LOG2_E)
    return rates


@routine
def _locate(
    coefficients: ndarray, direction: int, chunk: int, pixels: ndarray, places: ndarray
) -> int:
    """Find a chunk's pixels and where their coefficients start, and count them."""
    rows, columns, _, width = coefficients.shape
    length = min(CHUNK, rows * columns - chunk * CHUNK)
    for t in range(length):
        place = chunk * CHUNK + t
        if direction >= 2:
            place = rows * columns - 1 - place
        pixels[t] = place % rows * columns + place // rows if direction % 2 else place
        places[t] = (pixels[t] * 4 + direction) * width
    return length


@inline
def _coefficient(coefficients: ndarray, places: ndarray, t: int, which: int) -> float:
    return load_one(coefficients, load_one(places, t) + which)


@routine
def _steps(
    inputs: Inputs, lane: int, pixels: ndarray, places: ndarray, length: int,
    raw: ndarray, step: ndarray, drive: ndarray,
) -> None:  # fmt: skip
    """For one block of a chunk: Δ before its softplus, Δ, and Δ·u."""
    u, coefficients, step_weight, step_bias, _, _ = inputs
    channels = u.shape[2]
    count = channels - lane
    bias = load_first(step_bias, lane, count)
    for t in range(length):
        store(raw, t * LANES, bias)
    for r in range(len(step_weight)):
        weight = load_first(step_weight, r * channels + lane, count)
        for t in range(length):
            _add(raw, t * LANES, weight * _coefficient(coefficients, places, t, r))
    for t in range(length):
        store(step, t * LANES, softplus(load(raw, t * LANES)))
    for t in range(length):
        value = load_first(u, load_one(pixels, t) * channels + lane, count)
        store(drive, t * LANES, load(step, t * LANES) * value)
