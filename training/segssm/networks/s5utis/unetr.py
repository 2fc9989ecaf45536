"""The UNETR-style decoder: double the size, join a skip, apply a residual block."""

import torch
from torch import Tensor, nn

from segssm.kernels.instance_norm import leaky_instance_norm
from segssm.networks.s5utis.encoder import WIDTHS


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.second = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.shortcut = nn.Conv2d(inputs, outputs, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        hidden = leaky_instance_norm(self.first(x))
        return leaky_instance_norm(self.second(hidden), self.shortcut(x))


class Up(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(inputs, outputs, 2, stride=2, bias=False)
        self.fuse = Residual(2 * outputs, outputs)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        return self.fuse(torch.cat([self.up(x), skip], dim=1))


class UnetrDecoder(nn.Module):
    width = WIDTHS[0]

    def __init__(self) -> None:
        super().__init__()
        self.image_branch = Residual(3, self.width)
        inputs = WIDTHS[::-1]
        self.steps = nn.ModuleList(map(Up, inputs, (*inputs[1:], self.width), strict=True))

    def forward(self, images: Tensor, features: list[Tensor]) -> Tensor:
        *skips, x = self.image_branch(images), *features
        for step, skip in zip(self.steps, reversed(skips), strict=True):
            x = step(x, skip)
        return x
