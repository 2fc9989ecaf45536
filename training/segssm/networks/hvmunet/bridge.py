"""Spatial, then channel attention over all skip connections at once."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from segssm.networks.hvmunet.layers import Linear, convolution


class Bridge(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.spatial = convolution(2, 1, 7, dilation=3)
        self.channel_filter = nn.Parameter(torch.randn(1, 1, 3) * math.sqrt(2 / 3))
        self.channel_gates = nn.ModuleList(Linear(sum(widths), width) for width in widths)

    def forward(self, skips: Sequence[Tensor]) -> list[Tensor]:
        attended = [skip * self._spatial_gate(skip) for skip in skips]
        summed = [a + skip for a, skip in zip(attended, skips, strict=True)]
        means = torch.cat([each.mean((2, 3)) for each in summed], 1)
        context = F.conv1d(means[:, None], self.channel_filter, padding=1)[:, 0]
        return [
            torch.addcmul(a, gate(context).sigmoid()[..., None, None], s)
            for a, s, gate in zip(attended, summed, self.channel_gates, strict=True)
        ]

    def _spatial_gate(self, skip: Tensor) -> Tensor:
        summary = torch.stack([skip.mean(1), skip.max(1).values], 1)
        return self.spatial(summary).sigmoid()
