"""The U-Net's settings."""

from typing import Literal

from segssm.schema import Schema


class UNetSettings(Schema):
    name: Literal["unet"] = "unet"
    s4: bool = False
