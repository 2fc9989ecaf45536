"""H-vmunet's settings. The defaults are the released network; the rest are its ablations."""

from typing import Literal, Self

from pydantic import Field, model_validator

from segssm.schema import Schema

WIDTHS = (8, 16, 32, 64, 128, 256)
STATES = 16


class HVmunetSettings(Schema):
    name: Literal["hvmunet"] = "hvmunet"
    # The order of H-SS2D in the four deep stages, shallowest first.
    orders: tuple[int, int, int, int] = (2, 3, 4, 5)
    # The size of each scan's state. The scans' cost is nearly proportional to it.
    states: int = Field(default=STATES, ge=1, le=64)
    # What follows each order's gate.
    order_mixer: Literal["ss2d", "linear"] = "ss2d"
    # What the gates' global half goes through: "fourier" is HorNet's global-local filter.
    gate_mixer: Literal["ss2d", "fourier"] = "ss2d"
    # "vss" puts H-SS2D inside VMamba's gated block.
    block: Literal["hvss", "vss"] = "hvss"
    drop_path: float = Field(default=0.4, ge=0, lt=1)
    # Where the residual branches' scales start.
    layer_scale: float = 1e-6

    @model_validator(mode="after")
    def _orders_fit(self) -> Self:
        for order, width in zip(self.orders, WIDTHS[1:5], strict=True):
            highest = width.bit_length() - 1
            if not 1 <= order <= highest:
                raise ValueError(f"order {order} does not fit width {width}: use 1 to {highest}")
        return self
