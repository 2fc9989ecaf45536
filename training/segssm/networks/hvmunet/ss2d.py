"""SS2D: Mamba's gated selective scan, run over an image in four directions."""

import math

import torch
from torch import Tensor, nn

from segssm.kernels.gated_scan import Weights, gated_scan
from segssm.kernels.linear import in_kernel_order
from segssm.networks.hvmunet.layers import Depthwise, Linear, Norm

DIRECTIONS = 4


class SS2D(nn.Module):
    def __init__(self, channels: int, states: int) -> None:
        super().__init__()
        inner, rank = 2 * channels, math.ceil(channels / 16)
        self.to_values = Linear(channels, inner, bias=False)
        self.to_gate = Linear(channels, inner, bias=False)
        self.local = Depthwise(inner, silu=True)
        coefficients = _uniform(inner**-0.5, DIRECTIONS * (rank + 2 * states), inner)
        self.coefficient_weight = nn.Parameter(in_kernel_order(coefficients))
        self.step_weight = nn.Parameter(_uniform(rank**-0.5, DIRECTIONS, rank, inner))
        step = torch.empty(DIRECTIONS, inner).uniform_(math.log(0.001), math.log(0.1)).exp()
        self.step_bias = nn.Parameter(step.expm1().log())
        decay = torch.arange(1.0, states + 1)[:, None].repeat(DIRECTIONS, 1, inner)
        self.log_decay = nn.Parameter(decay.log())
        self.skip = nn.Parameter(torch.ones(DIRECTIONS, inner))
        self.norm = Norm(inner, eps=1e-5)
        self.to_output = Linear(inner, channels, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        local, norm = self.local, self.norm
        assert local.bias is not None
        weights = Weights(
            self.to_values.weight, self.to_gate.weight, local.weight, local.bias,
            self.coefficient_weight, self.step_weight, self.step_bias, self.log_decay, self.skip,
            norm.weight, norm.bias, self.to_output.weight,
        )  # fmt: skip
        return gated_scan(x, weights, norm.eps)


def _uniform(bound: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(-bound, bound)
