"""The Triton scan's kernels. `scan_triton.py` explains how they fit together.

Sizes are never specialised on, so the binary that passed the self-check serves every layer.
"""

# Triton reads annotations as part of a kernel, so tiles and pointers have none.
# mypy: allow-untyped-defs, allow-incomplete-defs

import triton
import triton.language as tl

from segssm.kernels.triton_tiles import (
    find_pixels,
    last_row,
    locate,
    read,
    read_steps,
    read_weights,
    then,
    write,
    write_weights,
)

_SIZES = ["rows", "columns", "channels", "rank", "states"]


@triton.jit(do_not_specialize=_SIZES)
def summarise(
    values, coefficients, step_weight, step_bias, log_decay, decays, drives,
    rows, columns, channels, rank, states,
    CHUNK: tl.constexpr, BLOCK: tl.constexpr, RANK: tl.constexpr, STATES: tl.constexpr,
    BACKWARD: tl.constexpr,
):  # fmt: skip
    """Reduce a chunk to a single step, h ← decay·h + drive.

    Forward, `values` is u. Backward, it is the gradient of y, h is the gradient of the state, and
    chunks are stored last first.
    """
    sequence, chunk, chunks, channel = locate(rows, columns, CHUNK, BLOCK)
    pixel, inside = find_pixels(sequence, chunk * CHUNK + tl.arange(0, CHUNK), rows, columns)
    direction, state, width = sequence % 4, tl.arange(0, STATES), rank + 2 * states
    step, _ = read_steps(
        coefficients, step_weight, step_bias, direction, pixel, inside, channel,
        channels, rank, states, RANK,
    )  # fmt: skip
    A = -tl.exp(read_weights(log_decay, direction, states, channel, channels, STATES))
    value = read(values, pixel, inside, channels, channel, channels)
    if BACKWARD:
        C = read(coefficients + rank + states, 4 * pixel + direction, inside, width, state, states)
        decay_so_far = tl.exp(tl.cumsum(step, 0)[:, :, None] * A[None, :, :])
        drive = tl.sum(decay_so_far * value[:, :, None] * C[:, None, :], 0)
        chunk = chunks - 1 - chunk
    else:
        B = read(coefficients + rank, 4 * pixel + direction, inside, width, state, states)
        decay = tl.exp(step[:, :, None] * A[None, :, :])
        h = tl.associative_scan((decay, (step * value)[:, :, None] * B[:, None, :]), 0, then)[1]
        drive = last_row(h, CHUNK)
    slot, exists = (sequence * chunks + chunk) * channels + channel, channel < channels
    write(decays, slot, exists, states, state, states, tl.exp(tl.sum(step, 0)[:, None] * A))
    write(drives, slot, exists, states, state, states, drive)


@triton.jit(do_not_specialize=["chunks", "width"])
def carry(decays, drives, starts, chunks, width, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """The state that each chunk starts from. All three are (sequences, chunks, width)."""
    first_row = tl.program_id(0).to(tl.int64) * chunks
    column, offset = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS), tl.arange(0, ROWS)
    carried = tl.zeros((COLUMNS,), tl.float32)
    for first in range(0, chunks, ROWS):
        chunk = first + offset
        follows = (chunk > 0) & (chunk < chunks)
        decay = read(decays, first_row + chunk - 1, follows, width, column, width)
        drive = read(drives, first_row + chunk - 1, follows, width, column, width)
        decay, drive = tl.associative_scan((decay, drive), 0, then)
        h = decay * carried[None, :] + drive
        write(starts, first_row + chunk, chunk < chunks, width, column, width, h)
        carried = tl.sum(tl.where(offset[:, None] == ROWS - 1, h, 0.0), 0)


@triton.jit(do_not_specialize=_SIZES)
def outputs(
    u, coefficients, step_weight, step_bias, log_decay, skip, starts, y,
    rows, columns, channels, rank, states,
    CHUNK: tl.constexpr, BLOCK: tl.constexpr, RANK: tl.constexpr, STATES: tl.constexpr,
):  # fmt: skip
    """Each direction's y, as (batch, rows, columns, 4, channels)."""
    sequence, chunk, chunks, channel = locate(rows, columns, CHUNK, BLOCK)
    pixel, inside = find_pixels(sequence, chunk * CHUNK + tl.arange(0, CHUNK), rows, columns)
    direction, state, width = sequence % 4, tl.arange(0, STATES), rank + 2 * states
    own, exists = 4 * pixel + direction, channel < channels
    step, _ = read_steps(
        coefficients, step_weight, step_bias, direction, pixel, inside, channel,
        channels, rank, states, RANK,
    )  # fmt: skip
    A = -tl.exp(read_weights(log_decay, direction, states, channel, channels, STATES))
    B = read(coefficients + rank, own, inside, width, state, states)
    C = read(coefficients + rank + states, own, inside, width, state, states)
    D = tl.load(skip + direction * channels + channel, exists, 0.0)
    value = read(u, pixel, inside, channels, channel, channels)
    slot = (sequence * chunks + chunk) * channels + channel
    start = read(starts, slot, exists, states, state, states)

    decay = tl.exp(step[:, :, None] * A[None, :, :])
    decay, h = tl.associative_scan((decay, (step * value)[:, :, None] * B[:, None, :]), 0, then)
    h += decay * start[None, :, :]
    result = tl.sum(h * C[:, None, :], 2) + D[None, :] * value
    write(y, own, inside, channels, channel, channels, result)


@triton.jit(do_not_specialize=_SIZES)
def gradients(
    u, coefficients, step_weight, step_bias, log_decay, skip, starts, grad_y, grad_ends,
    grad_u, grad_coefficients, grad_weights,
    rows, columns, channels, rank, states,
    CHUNK: tl.constexpr, BLOCK: tl.constexpr, RANK: tl.constexpr, STATES: tl.constexpr,
):  # fmt: skip
    """This program's share of every gradient. No two programs write to the same place.

    `grad_u` has a share per direction, `grad_coefficients` one per block of channels, and
    `grad_weights` one per image and chunk, holding the four weights' gradients end to end.
    """
    sequence, chunk, chunks, channel = locate(rows, columns, CHUNK, BLOCK)
    offset = tl.arange(0, CHUNK)
    pixel, inside = find_pixels(sequence, chunk * CHUNK + offset, rows, columns)
    direction, state, width = sequence % 4, tl.arange(0, STATES), rank + 2 * states
    own, exists = 4 * pixel + direction, channel < channels
    share = own * tl.num_programs(1) + tl.program_id(1)
    weights = grad_weights + (sequence // 4 * chunks + chunk) * 4 * (rank + states + 2) * channels
    grad_step_bias = weights + 4 * rank * channels
    grad_log_decay = grad_step_bias + 4 * channels
    grad_skip = grad_log_decay + 4 * states * channels

    step, raw = read_steps(
        coefficients, step_weight, step_bias, direction, pixel, inside, channel,
        channels, rank, states, RANK,
    )  # fmt: skip
    A = -tl.exp(read_weights(log_decay, direction, states, channel, channels, STATES))
    B = read(coefficients + rank, own, inside, width, state, states)
    C = read(coefficients + rank + states, own, inside, width, state, states)
    value = read(u, pixel, inside, channels, channel, channels)
    grad_out = read(grad_y, pixel, inside, channels, channel, channels)

    # The states again. `kept` is what remains of the previous state, before the drive is added.
    slot = (sequence * chunks + chunk) * channels + channel
    drive = (step * value)[:, :, None] * B[:, None, :]
    decay, h = tl.associative_scan((tl.exp(step[:, :, None] * A[None, :, :]), drive), 0, then)
    h += decay * read(starts, slot, exists, states, state, states)[None, :, :]
    kept = h - drive
    grad_C = tl.sum(h * grad_out[:, :, None], 1)
    write(grad_coefficients + rank + states, share, inside, width, state, states, grad_C)

    # Their gradient obeys the same recurrence backwards, with each decay one pixel later.
    following, follows = find_pixels(sequence, chunk * CHUNK + offset + 1, rows, columns)
    next_step, _ = read_steps(
        coefficients, step_weight, step_bias, direction, following, follows & (offset < CHUNK - 1),
        channel, channels, rank, states, RANK,
    )  # fmt: skip
    decay = tl.exp(next_step[:, :, None] * A[None, :, :])
    read_out = grad_out[:, :, None] * C[:, None, :]
    decay, grad_h = tl.associative_scan((decay, read_out), 0, then, reverse=True)
    slot = (sequence * chunks + chunks - 1 - chunk) * channels + channel
    grad_h += decay * read(grad_ends, slot, exists, states, state, states)[None, :, :]

    grad_B = tl.sum(grad_h * (step * value)[:, :, None], 1)
    write(grad_coefficients + rank, share, inside, width, state, states, grad_B)
    grad_drive = tl.sum(grad_h * B[:, None, :], 2)
    D = tl.load(skip + direction * channels + channel, exists, 0.0)
    write(
        grad_u, own, inside, channels, channel, channels, grad_drive * step + grad_out * D[None, :]
    )
    tl.store(grad_skip + direction * channels + channel, tl.sum(grad_out * value, 0), exists)

    through_decay = grad_h * kept * A[None, :, :]
    grad_log = tl.sum(through_decay * step[:, :, None], 0)
    write_weights(grad_log_decay, direction, states, channel, channels, grad_log, STATES)

    grad_raw = (tl.sum(through_decay, 2) + grad_drive * value) * tl.sigmoid(raw)
    tl.store(grad_step_bias + direction * channels + channel, tl.sum(grad_raw, 0), exists)
    r = read(coefficients, own, inside, width, tl.arange(0, RANK), rank)
    grad_weight = tl.sum(grad_raw[:, :, None] * r[:, None, :], 0)
    write_weights(weights, direction, rank, channel, channels, grad_weight, RANK)
    weight = read_weights(step_weight, direction, rank, channel, channels, RANK)
    grad_r = tl.sum(grad_raw[:, :, None] * weight[None, :, :], 1)
    write(grad_coefficients, share, inside, width, tl.arange(0, RANK), rank, grad_r)
