"""What a recipe or a model file says about its network. Needs no torch."""

from typing import Annotated

from pydantic import Field

from segssm.networks.hvmunet.settings import HVmunetSettings
from segssm.networks.s5utis.settings import S5UtisSettings
from segssm.networks.unet.settings import UNetSettings

NetworkSettings = Annotated[
    HVmunetSettings | S5UtisSettings | UNetSettings, Field(discriminator="name")
]

# Every network halves its input five times at most.
SIZE_MULTIPLE = 32
