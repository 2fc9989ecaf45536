"""H-SS2D, which gates and scans at doubling widths, and the Local-SS2D that makes its gates."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from segssm.networks.hvmunet.layers import Depthwise, Linear, Norm, pointwise
from segssm.networks.hvmunet.settings import HVmunetSettings
from segssm.networks.hvmunet.ss2d import SS2D


class FourierFilter(nn.Module):
    """HorNet's global filter: learned on a small grid, and resized to the image's spectrum."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(2, channels, 14, 8) * 0.02)

    def forward(self, x: Tensor) -> Tensor:
        spectrum = torch.fft.rfft2(x.float(), dim=(1, 2), norm="ortho")
        parts = F.interpolate(self.weight, spectrum.shape[1:3], mode="bilinear", align_corners=True)
        response = torch.complex(*parts.float()).permute(1, 2, 0)
        return torch.fft.irfft2(spectrum * response, x.shape[1:3], dim=(1, 2), norm="ortho")


class LocalSS2D(nn.Module):
    """Half of the channels see their neighbours, and half see the whole image."""

    def __init__(self, channels: int, settings: HVmunetSettings) -> None:
        super().__init__()
        half = channels // 2
        self.norm_in = Norm(channels)
        self.near = Depthwise(half, bias=False)
        scans = settings.gate_mixer == "ss2d"
        self.far = SS2D(half, settings.states) if scans else FourierFilter(half)
        self.norm_out = Norm(channels)

    def forward(self, x: Tensor) -> Tensor:
        near, far = self.norm_in(x).chunk(2, -1)
        return self.norm_out(torch.stack([self.near(near), self.far(far)], -1).flatten(-2))


class HighOrderSS2D(nn.Module):
    def __init__(self, channels: int, order: int, settings: HVmunetSettings) -> None:
        super().__init__()
        self.widths = [channels >> (order - 1 - k) for k in range(order)]
        self.project_in = pointwise(channels, 2 * channels)
        self.gates = LocalSS2D(sum(self.widths), settings)
        self.widen = nn.ModuleList(pointwise(*pair) for pair in pairwise(self.widths))
        self.mixers = nn.ModuleList(
            SS2D(width, settings.states) if settings.order_mixer == "ss2d" else Linear(width, width)
            for width in self.widths
        )
        self.project_out = pointwise(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        x, gates = self.project_in(x).split([self.widths[0], sum(self.widths)], -1)
        gates = (self.gates(gates) / 3).split(self.widths, -1)
        for k, (gate, mixer) in enumerate(zip(gates, self.mixers, strict=True)):
            x = mixer((self.widen[k - 1](x) if k else x) * gate)
        return self.project_out(x)
