"""SegNeXt's MSCAN-T encoder, with S4-2D in every block's attention."""

from torch import Tensor, nn

from segssm.networks.s5utis.block import Block
from segssm.networks.s5utis.initialisation import initialise_convolutions
from segssm.networks.s5utis.s4_2d import S4Layers
from segssm.networks.s5utis.settings import S5UtisSettings

# The widths of the stem and the four stages, at strides 2 to 32.
WIDTHS = (16, 32, 64, 160, 256)
DEPTHS = (3, 3, 5, 2)
EXPANSIONS = (8, 8, 4, 4)


def _halve(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride=2, padding=1), nn.BatchNorm2d(outputs)
    )


class Stage(nn.Module):
    def __init__(self, index: int, settings: S5UtisSettings) -> None:
        super().__init__()
        channels, depth, first = WIDTHS[index + 1], DEPTHS[index], sum(DEPTHS[:index])
        self.entry = _halve(WIDTHS[index], channels)
        rates = [settings.drop_path * (first + i) / (sum(DEPTHS) - 1) for i in range(depth)]
        self.blocks = nn.ModuleList(
            Block(channels, EXPANSIONS[index], drop_path=rate, mix=settings.s4_mix)
            for rate in rates
        )
        self.norm = nn.LayerNorm(channels)
        size, stride = settings.s4_resolution, 4 << index
        resolution = (size[0] / stride, size[1] / stride) if size else None
        self.s4 = (
            S4Layers(depth, channels, resolution=resolution, bandlimit=settings.s4_bandlimit)
            if settings.s4
            else None
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        filters = self.s4(*x.shape[2:]) if self.s4 else [None] * len(self.blocks)
        for block, s4 in zip(self.blocks, filters, strict=True):
            x = block(x, s4)
        return self.norm(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Encoder(nn.Module):
    def __init__(self, settings: S5UtisSettings) -> None:
        super().__init__()
        self.stem = _halve(3, WIDTHS[0]).append(nn.GELU())
        self.stages = nn.ModuleList(Stage(index, settings) for index in range(len(DEPTHS)))
        initialise_convolutions(self)

    def forward(self, images: Tensor) -> list[Tensor]:
        """The features at strides 2 to 32."""
        features = [self.stem(images)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features
