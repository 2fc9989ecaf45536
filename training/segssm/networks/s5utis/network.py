"""S5Utis: a SegNeXt encoder with S4-2D in its attention, and a UNETR-style decoder."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from segssm.networks.base import SegmentationNetwork
from segssm.networks.s5utis.encoder import Encoder
from segssm.networks.s5utis.ham import HamDecoder
from segssm.networks.s5utis.s4_2d import s4_dynamics
from segssm.networks.s5utis.settings import S5UtisSettings
from segssm.networks.s5utis.unetr import UnetrDecoder


class S5Utis(SegmentationNetwork):
    def __init__(self, settings: S5UtisSettings, outputs: int) -> None:
        super().__init__()
        self.encoder = Encoder(settings)
        self.decoder = UnetrDecoder() if settings.decoder == "unetr" else HamDecoder()
        self.head = nn.Conv2d(self.decoder.width, outputs, 1)
        if settings.decoder == "ham":
            nn.init.normal_(self.head.weight, std=0.01)
            nn.init.zeros_(self.head.get_parameter("bias"))

    def forward(self, images: Tensor) -> Tensor:
        images = images.contiguous(memory_format=torch.channels_last)
        logits = self.head(self.decoder(images, self.encoder(images)))
        if logits.shape[2:] != images.shape[2:]:
            logits = F.interpolate(logits, images.shape[2:], mode="bilinear")
        return logits

    def state_space_parameters(self) -> list[nn.Parameter]:
        return s4_dynamics(self)
