"""Which optimiser moves which parameter."""

from typing import Any

import torch
from torch import Tensor

from segssm.fit.muon import Muon, suits_muon
from segssm.fit.recipe import Optimiser
from segssm.networks.base import SegmentationNetwork


class Optimisers:
    def __init__(self, network: SegmentationNetwork, settings: Optimiser) -> None:
        parameters, state_space = list(network.parameters()), network.state_space_parameters()
        exempt = set(state_space if "state_space" in settings.no_decay else [])
        if "vectors" in settings.no_decay:
            exempt |= {each for each in parameters if each.squeeze().ndim < 2}
        kept = {*state_space, *network.head.parameters()}
        matrices = [p for p in parameters if settings.muon and p not in kept and suits_muon(p)]
        self._muon = Muon(matrices, settings.weight_decay)
        rest = [each for each in parameters if each not in self._muon.state]
        groups: list[dict[str, Any]] = [
            {"params": [each for each in rest if each not in exempt]},
            {"params": [each for each in rest if each in exempt], "weight_decay": 0},
        ]
        self._adamw = torch.optim.AdamW(
            groups, settings.peak, settings.betas, weight_decay=settings.weight_decay, fused=True
        )

    def step(self, rate: float) -> None:
        for group in self._adamw.param_groups:
            group["lr"] = rate
        self._adamw.step()
        self._muon.step(rate)

    def state_of(self, parameter: Tensor) -> dict[str, Tensor]:
        """The live state, which a checkpoint saves."""
        return self._muon.state.get(parameter) or self._adamw.state[parameter]

    def restore(self, parameter: Tensor, saved: dict[str, Tensor]) -> None:
        """A parameter that changed optimiser when its run was resumed starts afresh."""
        if ("momentum" in saved) == (parameter in self._muon.state):
            self.state_of(parameter).update(saved)
