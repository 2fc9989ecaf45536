"""The four-direction selective scan, as one operator."""

import torch
from torch import Tensor

from segssm.kernels.backends import scan_for


def selective_scan(
    u: Tensor,
    coefficients: Tensor,
    step_weight: Tensor,
    step_bias: Tensor,
    log_decay: Tensor,
    skip: Tensor,
) -> Tensor:
    """Scan an image by rows, by columns and by the reverse of each, and sum the four results.

    Per direction and channel, from h = 0, with Δ = softplus(r·step_weight + step_bias) and
    A = −exp(log_decay): h ← exp(ΔA) ⊙ h + Δ·u·B, then y = C·h + skip·u.

    Args:
        u: (batch, rows, columns, E).
        coefficients: (batch, rows, columns, 4, R + 2N): each pixel's r, B and C per direction.
        step_weight: (4, R, E).
        step_bias: (4, E).
        log_decay: (4, N, E).
        skip: (4, E).

    Returns:
        float32, shaped like `u`. The state is always float32: half precision gives NaN.
    """
    tensors = (u, coefficients, step_weight, step_bias, log_decay, skip)
    with torch.autocast(u.device.type, enabled=False):
        return scan_for(u.device)(*[tensor.float().contiguous() for tensor in tensors])
