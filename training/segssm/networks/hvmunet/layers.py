"""Small layers on (batch, rows, columns, channels), the layout of every H-VSS block."""

import math

import torch
from torch import Tensor, nn

from segssm.kernels.depthwise import depthwise_3x3
from segssm.kernels.linear import in_kernel_order, linear
from segssm.kernels.norm import layer_norm


class Norm(nn.Module):
    """LayerNorm over channels, optionally multiplied by SiLU of a gate."""

    def __init__(self, channels: int, eps: float = 1e-6) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))
        self.eps = eps

    def forward(self, x: Tensor, gate: Tensor | None = None) -> Tensor:
        return layer_norm(x, self.weight, self.bias, self.eps, gate)


class Depthwise(nn.Module):
    """A depthwise 3×3 convolution, optionally followed by SiLU."""

    def __init__(self, channels: int, *, bias: bool = True, silu: bool = False) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(3, 3, channels) * math.sqrt(2 / 9))
        self.bias = nn.Parameter(torch.zeros(channels)) if bias else None
        self.silu = silu

    def forward(self, x: Tensor) -> Tensor:
        return depthwise_3x3(x, self.weight, self.bias, silu=self.silu)


class Linear(nn.Module):
    def __init__(self, inputs: int, outputs: int, *, bias: bool = True, std: float = 0.02) -> None:
        super().__init__()
        # The paper's truncation, at ±2, lies a hundred deviations out.
        self.weight = nn.Parameter(in_kernel_order(torch.randn(outputs, inputs) * std))
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


def pointwise(inputs: int, outputs: int) -> Linear:
    """A 1×1 convolution, which on this layout is a linear layer with other initial values."""
    return Linear(inputs, outputs, std=math.sqrt(2 / outputs))


def convolution(inputs: int, outputs: int, size: int, dilation: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2 * dilation, dilation=dilation)
    nn.init.kaiming_normal_(layer.weight, mode="fan_out")
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)
    return layer
