"""The classic U-Net with batch norm, optionally with S4-2D in its encoder."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from segssm.networks.base import SegmentationNetwork
from segssm.networks.s5utis.block import LAYER_SCALE
from segssm.networks.s5utis.s4_2d import S4Layers, s4_dynamics
from segssm.networks.unet.settings import UNetSettings

LEVELS = 5
# Strides 4, 8 and 16, where S5Utis has S4-2D too.
S4_LEVELS = (2, 3, 4)


def _double_convolution(inputs: int, outputs: int) -> nn.Sequential:
    layers = nn.Sequential()
    for width in (inputs, outputs):
        convolution = nn.Conv2d(width, outputs, 3, padding=1, bias=False)
        layers.extend([convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)])
    return layers


class S4Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(channels)
        self.s4 = S4Layers(1, channels)
        self.mix = nn.Conv2d(channels, channels, 1)
        self.scale = nn.Parameter(torch.full((channels,), LAYER_SCALE))

    def forward(self, x: Tensor) -> Tensor:
        (s4,) = self.s4(*x.shape[2:])
        return torch.addcmul(x, self.mix(s4(self.norm(x))), self.scale[:, None, None])


class UNet(SegmentationNetwork):
    def __init__(self, settings: UNetSettings, outputs: int) -> None:
        super().__init__()
        widths = [settings.width << level for level in range(LEVELS)]
        self.encoder = nn.ModuleList()
        for level, (inputs, width) in enumerate(pairwise([3, *widths])):
            layers = _double_convolution(inputs, width)
            if settings.s4 and level in S4_LEVELS:
                layers.append(S4Residual(width))
            self.encoder.append(layers)
        rising = widths[-2::-1]
        self.ups = nn.ModuleList(nn.ConvTranspose2d(2 * w, w, 2, stride=2) for w in rising)
        self.decoder = nn.ModuleList(_double_convolution(2 * w, w) for w in rising)
        self.head = nn.Conv2d(widths[0], outputs, 1)

    def forward(self, images: Tensor) -> Tensor:
        x = images.contiguous(memory_format=torch.channels_last)
        skips: list[Tensor] = []
        for level in self.encoder:
            skips.append(level(F.max_pool2d(skips[-1], 2) if skips else x))
        x = skips.pop()
        for up, level in zip(self.ups, self.decoder, strict=True):
            x = level(torch.cat([up(x), skips.pop()], dim=1))
        return self.head(x)

    def state_space_parameters(self) -> list[nn.Parameter]:
        return s4_dynamics(self)
