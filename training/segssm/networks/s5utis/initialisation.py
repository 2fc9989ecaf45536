"""SegNeXt's initial weights."""

import math

from torch import nn


def initialise_convolutions(module: nn.Module) -> None:
    """He's normal by fan-out, counted per group (PyTorch's own ignores the groups)."""
    for conv in module.modules():
        if isinstance(conv, nn.Conv2d):
            fan_out = math.prod(conv.kernel_size) * conv.out_channels // conv.groups
            nn.init.normal_(conv.weight, std=math.sqrt(2 / fan_out))
            if conv.bias is not None:
                nn.init.zeros_(conv.bias)
