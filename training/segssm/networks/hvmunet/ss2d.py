"""SS2D: Mamba's gated selective scan, run over an image in four directions."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from segssm.kernels.scan import selective_scan
from segssm.networks.hvmunet.layers import Depthwise, Norm, linear

DIRECTIONS = 4
STATES = 16


class SS2D(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        inner, rank = 2 * channels, math.ceil(channels / 16)
        self.to_values = linear(channels, inner, bias=False)
        self.to_gate = linear(channels, inner, bias=False)
        self.local = Depthwise(inner, silu=True)
        self.coefficient_weight = _uniform(inner**-0.5, DIRECTIONS * (rank + 2 * STATES), inner)
        self.step_weight = _uniform(rank**-0.5, DIRECTIONS, rank, inner)
        step = torch.empty(DIRECTIONS, inner).uniform_(math.log(0.001), math.log(0.1)).exp()
        self.step_bias = nn.Parameter(step.expm1().log())
        decay = torch.arange(1.0, STATES + 1)[:, None].repeat(DIRECTIONS, 1, inner)
        self.log_decay = nn.Parameter(decay.log())
        self.skip = nn.Parameter(torch.ones(DIRECTIONS, inner))
        self.norm = Norm(inner, eps=1e-5)
        self.to_output = linear(inner, channels, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        u = self.local(self.to_values(x))
        coefficients = F.linear(u, self.coefficient_weight).unflatten(-1, (DIRECTIONS, -1))
        y = selective_scan(
            u, coefficients, self.step_weight, self.step_bias, self.log_decay, self.skip
        )
        return self.to_output(self.norm(y, gate=self.to_gate(x)))


def _uniform(bound: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
