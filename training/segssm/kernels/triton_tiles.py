"""What the Triton scan's kernels share: where a program's tile lies, and how to read it.

A program handles one chunk of pixels, in one direction of one image, for one block of channels.
Its tiles are (pixel, channel, state). Padding reads as Δ = 0, which leaves the state as it is.
"""

# Triton reads annotations as part of a kernel, so tiles and pointers have none.
# mypy: allow-untyped-defs, allow-incomplete-defs

import triton
import triton.language as tl


@triton.jit
def then(decay, drive, later_decay, later_drive):
    """Two steps of h ← decay·h + drive as one."""
    return decay * later_decay, drive * later_decay + later_drive


@triton.jit
def last_row(tile, ROWS: tl.constexpr):
    return tl.sum(tl.where(tl.arange(0, ROWS)[:, None, None] == ROWS - 1, tile, 0.0), 0)


@triton.jit
def locate(rows, columns, CHUNK: tl.constexpr, BLOCK: tl.constexpr):
    """This program's sequence (4·image + direction), chunk, number of chunks, and channels."""
    chunks = tl.cdiv(rows * columns, CHUNK)
    sequence = (tl.program_id(0) // chunks).to(tl.int64)
    channel = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    return sequence, tl.program_id(0) % chunks, chunks, channel


@triton.jit
def find_pixels(sequence, place, rows, columns):
    """The index in the batch of the pixels at these places of a sequence, and which exist."""
    length = rows * columns
    inside = place < length
    place = tl.where(sequence % 4 >= 2, length - 1 - place, place)
    place = tl.where(inside, place, 0)
    place = tl.where(sequence % 2 == 1, place % rows * columns + place // rows, place)
    return sequence // 4 * length + place, inside


@triton.jit
def read(pointer, row, row_exists, width, column, count):
    """A tile of a matrix `width` wide. Missing rows, and columns from `count` on, are zero."""
    mask = row_exists[:, None] & (column < count)[None, :]
    return tl.load(pointer + row[:, None] * width + column[None, :], mask, 0.0)


@triton.jit
def write(pointer, row, row_exists, width, column, count, tile):
    mask = row_exists[:, None] & (column < count)[None, :]
    tl.store(pointer + row[:, None] * width + column[None, :], tile, mask)


@triton.jit
def read_weights(pointer, direction, depth, channel, channels, DEPTH: tl.constexpr):
    """One direction of a (4, depth, channels) weight, as (channel, depth)."""
    index = tl.arange(0, DEPTH)
    mask = (channel < channels)[:, None] & (index < depth)[None, :]
    rows = direction * depth + index[None, :]
    return tl.load(pointer + rows * channels + channel[:, None], mask, 0.0)


@triton.jit
def write_weights(pointer, direction, depth, channel, channels, tile, DEPTH: tl.constexpr):
    index = tl.arange(0, DEPTH)
    mask = (channel < channels)[:, None] & (index < depth)[None, :]
    rows = direction * depth + index[None, :]
    tl.store(pointer + rows * channels + channel[:, None], tile, mask)


@triton.jit
def read_steps(
    coefficients, step_weight, step_bias, direction, pixel, inside, channel,
    channels, rank, states, RANK: tl.constexpr,
):  # fmt: skip
    """Δ and its value before the softplus, both (pixel, channel)."""
    r = read(
        coefficients, 4 * pixel + direction, inside, rank + 2 * states, tl.arange(0, RANK), rank
    )
    weight = read_weights(step_weight, direction, rank, channel, channels, RANK)
    bias = tl.load(step_bias + direction * channels + channel, channel < channels, 0.0)
    raw = tl.sum(r[:, None, :] * weight[None, :, :], 2) + bias[None, :]
    small = tl.exp(-tl.abs(raw))
    # Typical steps are so small that 1 + small would round most of their digits away.
    series = small * (1 - small * (1 / 2 - small * (1 / 3 - small / 4)))
    step = tl.where(raw > 0, raw, 0.0) + tl.where(small < 0.03, series, tl.log(1 + small))
    return tl.where(inside[:, None], step, 0.0), raw
