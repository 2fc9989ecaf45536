"""The selective scan on mamba-ssm's CUDA kernel, with the directions as its four groups."""

from mamba_ssm.ops.selective_scan_interface import selective_scan_fn
from torch import Tensor

from segssm.kernels.scan_reference import fold, unfold


def scan(
    u: Tensor,
    coefficients: Tensor,
    step_weight: Tensor,
    step_bias: Tensor,
    log_decay: Tensor,
    skip: Tensor,
) -> Tensor:
    sequences, r, b, c = unfold(u, coefficients, states=log_decay.shape[1])
    y = selective_scan_fn(
        sequences.mT.flatten(1, 2).contiguous(),
        (step_weight.mT @ r.mT).flatten(1, 2).contiguous(),
        -log_decay.exp().mT.flatten(0, 1).contiguous(),
        b.mT.contiguous(),
        c.mT.contiguous(),
        skip.flatten(),
        delta_bias=step_bias.flatten(),
        delta_softplus=True,
    )
    return fold(y.unflatten(1, (4, -1)).mT, u.shape[1])
