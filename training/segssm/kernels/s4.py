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


def toeplitz(forward: Tensor, backward: Tensor) -> Tensor:
    """T[i, j] = forward[i − j] on and below the diagonal, and backward[j − i − 1] above it."""
    return _diagonals(torch.cat([backward[..., :-1].flip(-1), forward], dim=-1))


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
    size, angle = (logarithm.real * exponents).exp(), logarithm.imag * exponents
    return weights.real @ (size * angle.cos()).mT - weights.imag @ (size * angle.sin()).mT
