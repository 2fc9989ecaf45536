"""The residual blocks around H-SS2D."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from segssm.networks.drop_path import DropPath
from segssm.networks.hvmunet.high_order import HighOrderSS2D
from segssm.networks.hvmunet.layers import Depthwise, Linear, Norm
from segssm.networks.hvmunet.settings import HVmunetSettings


class HVSSBlock(nn.Module):
    """A transformer block with H-SS2D in place of attention."""

    def __init__(self, channels: int, order: int, drop: float, settings: HVmunetSettings) -> None:
        super().__init__()
        self.mixer_norm = Norm(channels)
        self.mixer = HighOrderSS2D(channels, order, settings)
        self.mixer_scale = nn.Parameter(torch.full((channels,), settings.layer_scale))
        self.mlp_norm = Norm(channels)
        self.expand = Linear(channels, 4 * channels)
        self.reduce = Linear(4 * channels, channels)
        self.mlp_scale = nn.Parameter(torch.full((channels,), settings.layer_scale))
        self.drop_path = DropPath(drop)

    def forward(self, x: Tensor) -> Tensor:
        x = torch.addcmul(x, self.mixer_scale, self.drop_path(self.mixer(self.mixer_norm(x))))
        hidden = F.gelu(self.expand(self.mlp_norm(x)))
        return torch.addcmul(x, self.mlp_scale, self.drop_path(self.reduce(hidden)))


class VSSBlock(nn.Module):
    """The paper's "H-vmunet (VSS)": VMamba's gated block with H-SS2D as its scan."""

    def __init__(self, channels: int, order: int, drop: float, settings: HVmunetSettings) -> None:
        super().__init__()
        self.norm_in = Norm(channels)
        self.to_values = Linear(channels, channels, bias=False)
        self.to_gate = Linear(channels, channels, bias=False)
        self.local = Depthwise(channels, silu=True)
        self.mixer = HighOrderSS2D(channels, order, settings)
        self.norm_out = Norm(channels)
        self.to_output = Linear(channels, channels, bias=False)
        self.drop_path = DropPath(drop)

    def forward(self, x: Tensor) -> Tensor:
        normed = self.norm_in(x)
        mixed = self.mixer(self.local(self.to_values(normed)))
        return x + self.drop_path(self.to_output(self.norm_out(mixed, gate=self.to_gate(normed))))
