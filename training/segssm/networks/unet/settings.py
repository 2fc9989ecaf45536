"""The U-Net's settings."""

from typing import Literal

from pydantic import Field

from segssm.schema import Schema


class UNetSettings(Schema):
    name: Literal["unet"] = "unet"
    # Channels at full size, which double at each level. The cost goes with its square.
    width: int = Field(default=64, ge=8, le=128, multiple_of=8)
    s4: bool = False
