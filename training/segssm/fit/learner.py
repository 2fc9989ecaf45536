"""A network with its optimiser and its moving average: what one step changes."""

import copy
from collections import defaultdict

import torch
from torch import Tensor, nn

from segssm.fit.losses import Boundary, segmentation_loss
from segssm.fit.optimisers import Optimisers
from segssm.fit.recipe import Recipe
from segssm.fit.team import Team
from segssm.inference.graphs import Graphs
from segssm.networks.base import SegmentationNetwork


class Learner:
    def __init__(self, network: SegmentationNetwork, recipe: Recipe, team: Team) -> None:
        self.network = network.to(team.device).train().requires_grad_()
        # The weights that are validated and saved.
        self.result = copy.deepcopy(network).requires_grad_(False) if recipe.average else network
        self._recipe, self._team = recipe, team
        self._parameters = list(network.parameters())
        self._optimiser = Optimisers(network, recipe.optimiser)
        self._statistics = _statistics(network)
        self._averages = [*self.result.parameters(), *_statistics(self.result)]
        self.graphs = Graphs()
        self._bfloat16 = recipe.precision == "bfloat16" or (
            recipe.precision == "auto"
            and team.device.type == "cuda"
            and torch.cuda.is_bf16_supported(including_emulation=False)
        )

    def loss(self, images: Tensor, targets: Tensor, boundary: Boundary | None = None) -> Tensor:
        """The forward pass. It never waits for the host, so a CUDA graph can record it."""
        with torch.autocast(images.device.type, torch.bfloat16, self._bfloat16, False):
            logits = self.network(images)
        return segmentation_loss(logits, targets, self._recipe.loss, boundary)

    def step(
        self, images: Tensor, targets: Tensor, boundary: Boundary | None, rate: float, number: int
    ) -> Tensor:
        """Take step `number`, counted from 0, and return the loss over the whole team."""
        loss, found = self.graphs.run(self._differentiate, images, targets, *(boundary or ()))
        for parameter, gradient in zip(self._parameters, found, strict=True):
            parameter.grad = gradient
        with torch.no_grad():
            loss = loss.detach().clone()
            gradients = [each.grad for each in self._parameters if each.grad is not None]
            self._team.average([loss, *gradients, *self._statistics])
            if self._recipe.optimiser.clip:
                nn.utils.clip_grad_norm_(
                    self._parameters, self._recipe.optimiser.clip, foreach=True
                )
            self._optimiser.step(rate)
            if self.result is not self.network:
                # A short memory at first, or the starting weights would linger.
                decay = min(self._recipe.average, number / (number + 9))
                current = [*self._parameters, *self._statistics]
                torch._foreach_lerp_(self._averages, current, 1 - decay)
        return loss

    def _differentiate(
        self, images: Tensor, targets: Tensor, *boundary: Tensor
    ) -> tuple[Tensor, list[Tensor | None]]:
        self.network.zero_grad()
        loss = self.loss(images, targets, Boundary(*boundary) if boundary else None)
        loss.backward()
        return loss.detach(), [each.grad for each in self._parameters]

    def is_finite(self) -> bool:
        with torch.no_grad():
            return bool(nn.utils.get_total_norm(self._parameters).isfinite())

    def tensors(self) -> dict[str, Tensor]:
        """Everything that `restore` needs, on the CPU."""
        sections = {"network": self.network.state_dict()}
        if self.result is not self.network:
            sections["average"] = self.result.state_dict()
        for name, parameter in self.network.named_parameters():
            for key, value in self._optimiser.state_of(parameter).items():
                sections.setdefault(key, {})[name] = value
        return {
            f"{section}/{name}": tensor.detach().cpu().contiguous()
            for section, named in sections.items()
            for name, tensor in named.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        sections: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            section, name = key.split("/")
            sections[section][name] = tensor
        weights = sections.pop("network")
        self.result.load_state_dict(sections.pop("average", weights))
        self.network.load_state_dict(weights)
        for name, parameter in self.network.named_parameters():
            # The fused optimiser needs each moment laid out in memory as its parameter is.
            self._optimiser.restore(
                parameter,
                {
                    key: named[name].to(parameter.device, copy=True)
                    if key == "step"
                    else torch.empty_like(parameter).copy_(named[name])
                    for key, named in sections.items()
                    if name in named
                },
            )


def _statistics(network: nn.Module) -> list[Tensor]:
    """Batch normalisation's running means and variances."""
    return [buffer for name, buffer in network.named_buffers() if ".running_" in name]
