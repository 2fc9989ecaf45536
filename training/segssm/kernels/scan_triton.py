"""The selective scan on an NVIDIA GPU.

Each direction is cut into short chunks, so that even one image fills the card. `summarise`
reduces every chunk to one step, `carry` chains those into each chunk's starting state, and
`outputs` then runs all chunks at once. The backward pass has the same three stages, and recomputes
the states within a chunk. Directions are index arithmetic, Δ's projection and softplus are fused
in, and there are no atomic sums, so results repeat exactly.
"""

from typing import Any

import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from segssm.kernels import triton_kernels as kernels

# The smallest tile: pixels, channels, Δ's rank and states. Every layer of H-vmunet fits it.
TILE = {"CHUNK": 16, "BLOCK": 16, "RANK": 16, "STATES": 16}
CARRY_TILE = {"ROWS": 64, "COLUMNS": 32}
# One thread per channel and state, so that each scans its pixels in its own registers.
OPTIONS = {"num_warps": 8, "enable_fp_fusion": True}


def scan(*tensors: Tensor) -> Tensor:
    return _Scan.apply(*tensors)


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *tensors: Tensor) -> Tensor:
        u = tensors[0]
        layout = _Layout(*tensors)
        y = u.new_empty(*u.shape[:3], 4, u.shape[3])
        with torch.cuda.device_of(u):
            starts = layout.chunk_starts(*tensors[:5], backward=False)
            layout.launch(kernels.outputs, *tensors, starts, y)
        ctx.save_for_backward(starts, *tensors)
        return y.sum(3)

    @staticmethod
    def backward(ctx: Any, grad_y: Tensor) -> tuple[Tensor, ...]:
        starts, *tensors = ctx.saved_tensors
        u, coefficients, *weights = tensors
        layout, grad_y = _Layout(*tensors), grad_y.contiguous()
        counts = [weight.numel() for weight in weights]
        grad_u = u.new_empty(*u.shape[:3], 4, u.shape[3])
        grad_coefficients = u.new_empty(*u.shape[:3], 4, layout.blocks, coefficients.shape[4])
        grad_weights = u.new_empty(len(u) * layout.chunks, sum(counts))
        with torch.cuda.device_of(u):
            grad_ends = layout.chunk_starts(grad_y, *tensors[1:5], backward=True)
            shares = grad_u, grad_coefficients, grad_weights
            layout.launch(kernels.gradients, *tensors, starts, grad_y, grad_ends, *shares)
        parts = grad_weights.sum(0).split(counts)
        shaped = [part.view_as(weight) for part, weight in zip(parts, weights, strict=True)]
        return grad_u.sum(3), grad_coefficients.sum(4), *shaped


class _Layout:
    """How one scan is divided among programs."""

    def __init__(self, *tensors: Tensor) -> None:
        batch, rows, columns, channels = tensors[0].shape
        rank, states = tensors[2].shape[1], tensors[4].shape[1]
        self.sizes = rows, columns, channels, rank, states
        self.sequences, self.width = 4 * batch, channels * states
        self.chunks = cdiv(rows * columns, TILE["CHUNK"])
        self.blocks = cdiv(channels, TILE["BLOCK"])
        self.tile = TILE | {
            "RANK": max(TILE["RANK"], next_power_of_2(rank)),
            "STATES": max(TILE["STATES"], next_power_of_2(states)),
        }

    def launch(self, kernel: Any, *tensors: Tensor, **options: bool) -> None:
        grid = self.sequences * self.chunks, self.blocks
        kernel[grid](*tensors, *self.sizes, **self.tile, **options, **OPTIONS)

    def chunk_starts(self, *tensors: Tensor, backward: bool) -> Tensor:
        shape = self.sequences, self.chunks, self.width
        decays, drives, starts = (tensors[0].new_empty(shape) for _ in range(3))
        self.launch(kernels.summarise, *tensors, decays, drives, BACKWARD=backward)
        grid = self.sequences, cdiv(self.width, CARRY_TILE["COLUMNS"])
        kernels.carry[grid](decays, drives, starts, *shape[1:], **CARRY_TILE, **OPTIONS)
        return starts
