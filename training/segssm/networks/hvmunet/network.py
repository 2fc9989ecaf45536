"""H-vmunet's U."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from segssm.networks.base import SegmentationNetwork
from segssm.networks.hvmunet.blocks import HVSSBlock, VSSBlock
from segssm.networks.hvmunet.bridge import Bridge
from segssm.networks.hvmunet.layers import convolution
from segssm.networks.hvmunet.settings import WIDTHS, HVmunetSettings
from segssm.networks.hvmunet.ss2d import SS2D


class Stage(nn.Module):
    """Blocks at the input's width, then a convolution to the next width."""

    def __init__(
        self, inputs: int, outputs: int, blocks: Sequence[nn.Module] = (), *, norm: bool = True
    ) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*blocks)
        self.conv = convolution(inputs, outputs, 3)
        self.norm = nn.GroupNorm(4, outputs) if norm else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        # Channels are last in memory throughout, so these permutations copy nothing.
        return self.norm(self.conv(self.blocks(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)))


class HVmunet(SegmentationNetwork):
    def __init__(self, settings: HVmunetSettings, outputs: int) -> None:
        super().__init__()
        block = HVSSBlock if settings.block == "hvss" else VSSBlock

        def blocks(width: int, level: int, depths: tuple[int, int] = (0, 1)) -> list[nn.Module]:
            if level < 2:
                return []
            # Drop path rises over the encoder's eight blocks, and the decoder mirrors it.
            rates = [settings.drop_path * (2 * (level - 2) + depth) / 7 for depth in depths]
            return [block(width, settings.orders[level - 2], rate, settings) for rate in rates]

        self.encoder = nn.ModuleList(
            Stage(width, WIDTHS[level], blocks(width, level), norm=level < 5)
            for level, width in enumerate([3, *WIDTHS[:-1]])
        )
        self.bridge = Bridge(WIDTHS[:-1])
        self.decoder = nn.ModuleList(
            # As released, the deepest stage takes its first rate twice.
            Stage(WIDTHS[level], WIDTHS[level - 1], blocks(WIDTHS[level], level, (0, level < 5)))
            for level in range(5, 0, -1)
        )
        self.head = convolution(WIDTHS[0], outputs, 1)

    def forward(self, images: Tensor) -> Tensor:
        x = images.contiguous(memory_format=torch.channels_last)
        *shallow, deepest = self.encoder
        skips = []
        for stage in shallow:
            x = F.gelu(F.max_pool2d(stage(x), 2))
            skips.append(x)
        x = F.gelu(deepest(x))
        for index, (stage, skip) in enumerate(
            zip(self.decoder, reversed(self.bridge(skips)), strict=True)
        ):
            x = F.gelu(_upsample(stage(x)) if index else stage(x)) + skip
        return _upsample(self.head(x).contiguous())

    def state_space_parameters(self) -> list[nn.Parameter]:
        scans = [module for module in self.modules() if isinstance(module, SS2D)]
        return [each for scan in scans for each in (scan.log_decay, scan.step_bias, scan.skip)]


def _upsample(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear", align_corners=True)
