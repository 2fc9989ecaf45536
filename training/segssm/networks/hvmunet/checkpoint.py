"""From the names and layouts in the authors' checkpoints to ours."""

import re
from collections.abc import Mapping

from torch import Tensor

from segssm.networks.hvmunet.settings import STATES
from segssm.networks.hvmunet.ss2d import DIRECTIONS

# Applied in order.
_RENAMES = [
    (r"^module\.", ""),
    (r"^(encoder[12]|decoder5)\.0\.", r"\1.conv."),
    (r"^(..coder\d)\.2\.", r"\1.conv."),
    (r"^(..coder\d)\.(\d)\.", r"\1.blocks.\2."),
    (r"^ebn(\d)", r"encoder\1.norm"),
    (r"^dbn(\d)", r"decoder\1.norm"),
    (r"^final", "head"),
    (r"^scab\.satt\.shared_conv2d\.0", "bridge.spatial"),
    (r"^scab\.catt\.get_all_att\.weight", "bridge.channel_filter"),
    (r"^scab\.catt\.att", "bridge.channel_gates"),
    (r"(coder|channel_gates)(\d)", lambda match: f"{match[1]}.{int(match[2]) - 1}"),
    (r"ss2d_in", "mixers.0"),
    (r"ss2d_(\d)", r"mixers.\1"),
]
_PARTS = {
    "gamma1": "mixer_scale",
    "gamma2": "mlp_scale",
    "norm1": "mixer_norm",
    "norm2": "mlp_norm",
    "pwconv1": "expand",
    "pwconv2": "reduce",
    "H_SS2D": "mixer",
    "proj_in": "project_in",
    "proj_out": "project_out",
    "pws": "widen",
    "dwconv": "gates",
    "pre_norm": "norm_in",
    "post_norm": "norm_out",
    "dw": "near",
    "SS2D": "far",
    "conv2d": "local",
    "x_proj_weight": "coefficient_weight",
    "dt_projs_weight": "step_weight",
    "dt_projs_bias": "step_bias",
    "A_logs": "log_decay",
    "Ds": "skip",
    "out_norm": "norm",
    "out_proj": "to_output",
}
# The first is never used. Profilers leave the others in a state dict.
_UNUSED = ("complex_weight", "total_ops", "total_params")


def our_name(name: str) -> str:
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)  # type: ignore[call-overload]
    return ".".join(_PARTS.get(part, part) for part in name.split("."))


def convert_state(theirs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The state dict of our `HVmunet` that computes what theirs does."""
    ours = {}
    for key, tensor in theirs.items():
        name = our_name(key)
        if name.endswith("in_proj.weight"):
            for part, half in zip(("to_values", "to_gate"), tensor.chunk(2), strict=True):
                ours[name.replace("in_proj", part)] = half
        elif not name.endswith(_UNUSED):
            ours[name] = _our_layout(name, tensor)
    return ours


def _our_layout(name: str, tensor: Tensor) -> Tensor:
    if name.endswith(("local.weight", "near.weight")):
        return tensor[:, 0].permute(1, 2, 0)
    if name.endswith("coefficient_weight"):
        return tensor.flatten(0, 1)
    if name.endswith("step_weight"):
        return tensor.mT
    if name.endswith("log_decay"):
        return tensor.reshape(DIRECTIONS, -1, STATES).mT
    if name.endswith("skip"):
        return tensor.reshape(DIRECTIONS, -1)
    return tensor.flatten(1) if ".mixer." in name and tensor.ndim == 4 else tensor
