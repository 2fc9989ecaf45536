"""SegNeXt's own decoder, the "hamburger": a matrix factorisation between two convolutions."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from segssm.networks.s5utis.encoder import WIDTHS
from segssm.networks.s5utis.initialisation import initialise_convolutions

RANK = 16
EPSILON = 1e-6


class LowRank(nn.Module):
    """Replaces each image's channels × pixels matrix by a non-negative factorisation of it."""

    start: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        # Evaluation always starts from this draw, so that predictions repeat.
        self.register_buffer("start", F.normalize(torch.rand(channels, RANK), dim=0))

    def forward(self, x: Tensor) -> Tensor:
        bases = self.start.expand(len(x), -1, -1)
        if self.training:
            bases = F.normalize(torch.rand_like(bases), dim=1)
        # The updates are ratios of long sums, too delicate for half precision.
        with torch.autocast(x.device.type, enabled=False):
            pixels = x.flatten(2).to(bases.dtype)
            codes = (pixels.mT @ bases).softmax(-1)
            for _ in range(6 if self.training else 7):
                codes = _improve(codes, bases, pixels.mT)
                bases = _improve(bases, codes, pixels)
            return (bases @ _improve(codes, bases, pixels.mT).mT).view_as(x)


def _improve(factor: Tensor, other: Tensor, target: Tensor) -> Tensor:
    """One multiplicative update of `factor` towards target ≈ factor · otherᵀ."""
    return factor * (target @ other) / (factor @ (other.mT @ other) + EPSILON)


def _normed(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.GroupNorm(32, outputs))


class HamDecoder(nn.Module):
    """Returns features at stride 8."""

    width = 256

    def __init__(self) -> None:
        super().__init__()
        self.squeeze = _normed(sum(WIDTHS[2:]), self.width).append(nn.ReLU())
        self.hamburger = nn.Sequential(
            nn.Conv2d(self.width, self.width, 1),
            nn.ReLU(),
            LowRank(self.width),
            _normed(self.width, self.width),
        )
        self.align = _normed(self.width, self.width).extend([nn.ReLU(), nn.Dropout2d(0.1)])
        initialise_convolutions(self)

    def forward(self, images: Tensor, features: list[Tensor]) -> Tensor:
        finest, *coarser = features[2:]
        resized = [F.interpolate(f, finest.shape[2:], mode="bilinear") for f in coarser]
        x = self.squeeze(torch.cat([finest, *resized], dim=1))
        return self.align(F.relu(x + self.hamburger(x)))
