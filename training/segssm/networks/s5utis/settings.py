"""S5Utis's settings. The defaults are the paper's network; the rest are its ablations."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from segssm.schema import Schema


class S5UtisSettings(Schema):
    name: Literal["s5utis"] = "s5utis"
    s4: bool = True
    decoder: Literal["unetr", "ham"] = "unetr"
    drop_path: float = Field(0.01, ge=0, lt=1)
    # False reads the paper literally: S4-2D replaces the attention's 1×1 convolution outright.
    s4_mix: bool = True
    # The (height, width) of the training images. If set, S4-2D rescales its step at other sizes.
    s4_resolution: tuple[PositiveInt, PositiveInt] | None = None
    # Silences the modes above this fraction of the Nyquist frequency. S4ND rescales with 0.2.
    s4_bandlimit: PositiveFloat | None = None

    @model_validator(mode="after")
    def _s4_options_need_s4(self) -> Self:
        if not self.s4 and (not self.s4_mix or self.s4_resolution or self.s4_bandlimit):
            raise ValueError("s4_mix, s4_resolution and s4_bandlimit need s4: true")
        return self
