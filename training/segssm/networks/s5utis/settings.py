"""S5Utis's settings. The defaults are the paper's network; the rest are its ablations."""

from typing import Literal

from pydantic import Field

from segssm.schema import Schema


class S5UtisSettings(Schema):
    name: Literal["s5utis"] = "s5utis"
    s4: bool = True
    decoder: Literal["unetr", "ham"] = "unetr"
    drop_path: float = Field(0.01, ge=0, lt=1)
