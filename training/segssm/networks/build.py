"""From settings to a freshly initialised network."""

from segssm.kernels.allocator import keep_freed_memory
from segssm.networks.base import SegmentationNetwork
from segssm.networks.hvmunet.network import HVmunet
from segssm.networks.s5utis.network import S5Utis
from segssm.networks.settings import NetworkSettings
from segssm.networks.unet.network import UNet


def build_network(settings: NetworkSettings, outputs: int) -> SegmentationNetwork:
    keep_freed_memory()
    match settings.name:
        case "hvmunet":
            return HVmunet(settings, outputs)
        case "s5utis":
            return S5Utis(settings, outputs)
        case "unet":
            return UNet(settings, outputs)
