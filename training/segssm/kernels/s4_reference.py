"""S4's convolution kernel, straight from its definition. `s4.py` is tested against this."""

import torch
from torch import Tensor


def s4_kernel_reference(
    poles: Tensor, P: Tensor, B: Tensor, C: Tensor, step: Tensor, length: int
) -> Tensor:
    """K[l] = Cᵀ Āˡ B̄ with dense matrices. Arguments and result are those of `s4_kernel`."""
    poles, P, B, C = (torch.cat([v, v.conj()], dim=-1) for v in (poles, P, B, C))
    A = torch.diag_embed(poles) - P[..., :, None] * P.conj()[..., None, :]
    identity = torch.eye(A.shape[-1], dtype=A.dtype, device=A.device)
    step = step[..., None, None]
    half = step / 2 * A[..., None, :, :]
    transition = torch.linalg.solve(identity - half, identity + half)
    state = torch.linalg.inv(identity - half) @ (step * B[..., None, :, None])
    taps = []
    for _ in range(length):
        taps.append((C @ state).real)
        state = transition @ state
    return torch.cat(taps, dim=-1)
