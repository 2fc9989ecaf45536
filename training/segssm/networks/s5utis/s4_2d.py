"""S4-2D: a depthwise convolution as large as the image, with one S4 kernel per axis."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from segssm.kernels.s4 import s4_convolve, s4_kernel, two_sided

MODES = 32
STEP_RANGE = (0.1, 1.0)


class S4Filter(NamedTuple):
    """One layer at one size. Each channel has taps for both axes, and a skip weight."""

    vertical: Tensor
    horizontal: Tensor
    skip: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        # The sum takes the memory layout of its first term.
        return x * self.skip[:, None, None] + s4_convolve(x, self.vertical, self.horizontal)


class S4Layers(nn.Module):
    """The weights of several S4-2D layers of one width, whose kernels are computed together.

    Weights are indexed (layer, axis, ...). Complex ones end in (real, imaginary).
    `resolution` is the map size that the steps refer to; without it they never change.
    """

    def __init__(
        self,
        layers: int,
        channels: int,
        *,
        resolution: tuple[float, float] | None = None,
        bandlimit: float | None = None,
    ) -> None:
        super().__init__()
        self.resolution = resolution
        self.bandlimit = bandlimit
        frequency, B = (torch.tensor(v, dtype=torch.float32) for v in hippo_legs())
        B = torch.stack([B, torch.zeros_like(B)], dim=-1).repeat(layers, 2, 1, 1)
        self.log_damping = nn.Parameter(torch.full((layers, 2, MODES), math.log(0.5)))
        self.frequency = nn.Parameter(frequency.repeat(layers, 2, 1))
        self.P = nn.Parameter(B / math.sqrt(2))
        self.B = nn.Parameter(B)
        self.C = nn.Parameter(torch.randn(layers, 2, channels, 2, MODES, 2) / math.sqrt(2))
        self.log_step = nn.Parameter(
            torch.empty(layers, 2, channels).uniform_(*map(math.log, STEP_RANGE))
        )
        self.D = nn.Parameter(torch.randn(layers, channels))
        self._cached: tuple[object, list[S4Filter]] | None = None

    def forward(self, height: int, width: int) -> list[S4Filter]:
        # On a GPU, looking at the weights would stall it for longer than computing takes.
        if torch.is_grad_enabled() or not self.D.is_cpu:
            return self._filters(height, width)
        # Keyed by value: version counters miss writes through `.data` and fused optimisers.
        key = (height, width, [p.detach().numpy().tobytes() for p in self.parameters()])
        cached = self._cached
        if cached is None or cached[0] != key:
            cached = self._cached = (key, self._filters(height, width))
        return cached[1]

    def _filters(self, height: int, width: int) -> list[S4Filter]:
        with torch.autocast(self.D.device.type, enabled=False):
            kernels = self._kernels(height, width)
        vertical, horizontal = (
            two_sided(*axis[..., :length].unbind(-2))
            for axis, length in zip(kernels.unbind(1), (height, width), strict=True)
        )
        return [S4Filter(*layer) for layer in zip(vertical, horizontal, self.D, strict=True)]

    def _kernels(self, height: int, width: int) -> Tensor:
        poles = torch.complex(-self.log_damping.exp(), self.frequency)
        P, B, C = (torch.complex(*v.unbind(-1)) for v in (self.P, self.B, self.C))
        step = self.log_step.exp()
        if self.bandlimit is not None:
            cycles = step[..., None] * self.frequency.abs()[..., None, :] / (2 * math.pi)
            C = C * (cycles < self.bandlimit / 2)[..., None, :]
        if self.resolution is not None:
            scales = (self.resolution[0] / height, self.resolution[1] / width)
            step = torch.stack([step[:, axis] * scale for axis, scale in enumerate(scales)], 1)
        # A short kernel is the start of a longer one, so both axes share one computation.
        return s4_kernel(poles, P, B, C, step, max(height, width))


def s4_dynamics(network: nn.Module) -> list[nn.Parameter]:
    """The weights that S4 exempts from weight decay."""
    return [
        parameter
        for s4 in network.modules()
        if isinstance(s4, S4Layers)
        for parameter in (s4.log_damping, s4.frequency, s4.P, s4.B, s4.log_step)
    ]


@cache
def hippo_legs() -> tuple[np.ndarray, np.ndarray]:
    """The frequencies and input weights of HiPPO-LegS, in the basis that makes it diagonal."""
    b = np.sqrt(2 * np.arange(2 * MODES) + 1)
    upper = np.triu(np.outer(b, b) / 2, 1)
    frequencies, vectors = np.linalg.eigh(-1j * (upper - upper.T))
    return frequencies[:MODES], np.abs(vectors[:, :MODES].conj().T @ b)
