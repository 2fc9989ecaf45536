"""SegNeXt's block: multi-scale convolutional attention, then a feed-forward network."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from segssm.kernels.wide_depthwise import wide_depthwise
from segssm.networks.drop_path import DropPath
from segssm.networks.s5utis.s4_2d import S4Filter

STRIP_LENGTHS = (7, 11, 21)
LAYER_SCALE = 0.01


class Depthwise(nn.Conv2d):
    def __init__(self, channels: int, height: int, width: int) -> None:
        super().__init__(channels, channels, (height, width), padding="same", groups=channels)

    def forward(self, x: Tensor) -> Tensor:
        return wide_depthwise(x, self.weight, self.bias)


class Pointwise(nn.Conv2d):
    """With channels last, a matrix product is quicker than the 1×1 convolution that it equals."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        y = F.linear(x.permute(0, 2, 3, 1), self.weight.flatten(1), self.bias)
        return y.permute(0, 3, 1, 2)


class Attention(nn.Module):
    def __init__(self, channels: int, *, mix: bool = True) -> None:
        super().__init__()
        self.pre = Pointwise(channels, channels)
        self.local = Depthwise(channels, 5, 5)
        self.rows = nn.ModuleList(Depthwise(channels, 1, k) for k in STRIP_LENGTHS)
        self.columns = nn.ModuleList(Depthwise(channels, k, 1) for k in STRIP_LENGTHS)
        self.mix = Pointwise(channels, channels) if mix else nn.Identity()
        self.post = Pointwise(channels, channels)

    def forward(self, x: Tensor, s4: S4Filter | None = None) -> Tensor:
        values = F.gelu(self.pre(x))
        context = local = self.local(values)
        for row, column in zip(self.rows, self.columns, strict=True):
            context = context + column(row(local))
        if s4 is not None:
            context = s4(context)
        return self.post(self.mix(context) * values) + x


class FeedForward(nn.Module):
    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.expand = Pointwise(channels, hidden)
        self.local = Depthwise(hidden, 3, 3)
        self.reduce = Pointwise(hidden, channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.reduce(F.gelu(self.local(self.expand(x))))


class Block(nn.Module):
    def __init__(
        self, channels: int, expansion: int, *, drop_path: float = 0, mix: bool = True
    ) -> None:
        super().__init__()
        self.attention_norm = nn.BatchNorm2d(channels)
        self.attention = Attention(channels, mix=mix)
        self.attention_scale = nn.Parameter(torch.full((channels,), LAYER_SCALE))
        self.feed_forward_norm = nn.BatchNorm2d(channels)
        self.feed_forward = FeedForward(channels, expansion * channels)
        self.feed_forward_scale = nn.Parameter(torch.full((channels,), LAYER_SCALE))
        self.drop_path = DropPath(drop_path)

    def forward(self, x: Tensor, s4: S4Filter | None = None) -> Tensor:
        x = self._add(x, self.attention(self.attention_norm(x), s4), self.attention_scale)
        return self._add(x, self.feed_forward(self.feed_forward_norm(x)), self.feed_forward_scale)

    def _add(self, x: Tensor, branch: Tensor, scale: Tensor) -> Tensor:
        # Dropping the scale, per sample, is cheaper than dropping the branch.
        return torch.addcmul(x, branch, self.drop_path(scale.expand(len(x), -1))[..., None, None])
