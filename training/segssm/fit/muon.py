"""Muon (Jordan et al., 2024): momentum whose update is made orthogonal, matrix by matrix.

torch.optim.Muon refuses convolutions and computes in bfloat16, which most CPUs emulate slowly.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
# The quintic that drives singular values to about 1 in the fewest rounds.
_A, _B, _C, _ROUNDS = 3.4445, -4.7750, 2.0315, 5
# Updates as large as AdamW's typically are, so that both take one rate (Liu et al., 2025).
_UPDATE_SIZE = 0.2
# Beyond this, orthogonalising a matrix costs a CPU more than the quicker learning saves.
_LARGEST_RANK = 128


def suits_muon(weight: Tensor) -> bool:
    """Linear layers and convolutions that mix channels."""
    if weight.ndim not in (2, 4) or weight.shape[1] == 1:
        return False
    return 8 <= min(weight.flatten(1).shape) <= _LARGEST_RANK


class Muon:
    def __init__(self, weights: Sequence[Tensor], weight_decay: float) -> None:
        self.state = {weight: {"momentum": torch.zeros_like(weight)} for weight in weights}
        self._weight_decay = weight_decay
        self._by_shape = defaultdict(list)
        for weight in weights:
            self._by_shape[weight.shape].append(weight)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for alike in self._by_shape.values():
            if not (weights := [weight for weight in alike if weight.grad is not None]):
                continue
            gradients: list[Any] = [weight.grad for weight in weights]
            momenta = [self.state[weight]["momentum"] for weight in weights]
            torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
            ahead = torch.stack(torch._foreach_lerp(gradients, momenta, MOMENTUM))
            updates = orthogonalise(ahead.flatten(2))
            size = _UPDATE_SIZE * max(updates.shape[1:]) ** 0.5
            torch._foreach_mul_(weights, 1 - rate * self._weight_decay)
            torch._foreach_add_(weights, updates.reshape(ahead.shape).unbind(), alpha=-rate * size)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Keep each matrix's singular vectors, and bring its singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-20)
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=_B, alpha=_C), x, beta=_A)
    return x
