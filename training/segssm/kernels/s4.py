"""S4's convolution kernel in closed form: the number of operations does not grow with its length.

The state matrix is A = diag(poles) − PPᴴ over the stored modes and their implied conjugates.
After the bilinear rule it is still diagonal but for one real feedback signal:

    x[l+1] = decay ⊙ x[l] − gain · signal[l],    signal[l] = Re Σ probe ⊙ x[l]

Unrolled, that is a triangular Toeplitz system for the signal, whose coefficients are sums over
powers of `decay`. Unlike S4's frequency-domain algorithm, it ties the weights to no length.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from segssm.kernels.jit import suits_numba
from segssm.kernels.wide_depthwise import wide_depthwise

# Powers stop shrinking at e to this, clear of the subnormal numbers that are slow on CPUs.
_LOWEST_EXPONENT = -40


def s4_kernel(poles: Tensor, P: Tensor, B: Tensor, C: Tensor, step: Tensor, length: int) -> Tensor:
    """The impulse responses, (..., channels, directions, length), of a batch of S4 systems.

    `poles`, `P` and `B` are complex (..., modes), `C` is complex (..., channels, directions,
    modes) and `step` is real (..., channels).
    """
    poles, P, B = poles[..., None, :], P[..., None, :], B[..., None, :]
    rate = 2 / step[..., None]
    resolvent = (rate - poles).reciprocal()
    probe = P.conj() * resolvent
    leak = resolvent * P / (0.5 + (probe * P).real.sum(-1, keepdim=True))
    start = 2 * (resolvent * B - leak * (probe * B).real.sum(-1, keepdim=True))
    gain = 2 * rate * leak
    decay = (rate + poles) * resolvent

    readouts = torch.cat([probe[..., None, :], 2 * C], dim=-2)
    weights = torch.stack([start, gain], dim=-2)[..., None, :] * readouts[..., None, :, :]
    sums = _power_sums(weights.flatten(-3, -2), decay, length)
    free, echo = sums.unflatten(-2, (2, -1)).unbind(-3)

    loop = _delayed(echo[..., 0, :])
    signal = torch.linalg.solve_triangular(
        loop, free[..., 0, :, None], upper=False, unitriangular=True
    )
    return free[..., 1:, :] - echo[..., 1:, :] @ _delayed(signal[..., 0]).mT


def two_sided(forward: Tensor, backward: Tensor) -> Tensor:
    """The 2L − 1 taps of a filter whose forward kernel starts at the centre, and whose backward
    kernel starts one place after it."""
    return torch.cat([forward.flip(-1), backward[..., :-1]], dim=-1)


def s4_convolve(x: Tensor, vertical: Tensor, horizontal: Tensor) -> Tensor:
    """Filter (batch, channels, rows, columns) along both axes with each channel's taps."""
    if suits_numba(x, vertical):
        return wide_depthwise(
            wide_depthwise(x, horizontal[:, None, None]), vertical[:, None, :, None]
        )
    return convolve_by_matrices(x, vertical, horizontal)


def convolve_by_matrices(x: Tensor, vertical: Tensor, horizontal: Tensor) -> Tensor:
    # With channels as the batch and images side by side, neither matrix is repeated per image.
    batch, channels, rows, columns = x.shape
    planes = x.permute(1, 2, 0, 3).reshape(channels, rows * batch, columns)
    planes = planes @ _diagonals(horizontal)
    planes = _diagonals(vertical).mT @ planes.view(channels, rows, batch * columns)
    return planes.view(channels, rows, batch, columns).permute(2, 0, 1, 3)


def _delayed(taps: Tensor) -> Tensor:
    """The matrix that convolves with `taps` one step late."""
    return _diagonals(F.pad(taps, (taps.shape[-1], -1)))


def _diagonals(values: Tensor) -> Tensor:
    """The square matrix with these diagonals, from its top right corner to its bottom left."""
    return values.unfold(-1, (values.shape[-1] + 1) // 2, 1).flip(-1)


def _power_sums(weights: Tensor, base: Tensor, length: int) -> Tensor:
    """Re Σ weights · baseˡ over the modes, for l below `length`."""
    exponents = torch.arange(length, dtype=base.real.dtype, device=base.device)[:, None]
    # Real arithmetic throughout: it vectorises, and complex exp does not.
    logarithm = base.log()[..., None, :]
    size = (logarithm.real * exponents).clamp(min=_LOWEST_EXPONENT).exp()
    angle = logarithm.imag * exponents
    real, imaginary = torch.view_as_real(weights).movedim(-1, 0).contiguous()
    return real @ (size * angle.cos()).mT - imaginary @ (size * angle.sin()).mT
