"""Other surroundings, for targets that were all photographed on one stand."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from segssm.fit.geometry import pixel_centres

_SHAPES = 16
_SKIN = np.array([1, 0.72, 0.6])


def draw_backdrop(rng: Generator) -> list[float]:
    """How much of the picture stays, then shapes from large to small."""
    numbers = [2.6 * 2.2 ** rng.random(), 0.6 * 12 ** -rng.random()]
    for radius in np.geomspace(4, 0.05, _SHAPES):
        # Skin, dull and vivid colours alike, so that no colour marks the target by itself.
        tint = rng.choice([_SKIN, np.ones(3), rng.random(3)])
        colour = rng.uniform(15, 255) * tint * rng.uniform(0.85, 1.15, 3)
        axes = rng.normal(size=4) / radius
        numbers += [*rng.uniform(-1, 1, 2), *axes, 50 ** -rng.random(), *colour]
    return numbers


def with_backdrop(pictures: Tensor, masks: Tensor, numbers: Tensor) -> Tensor:
    """Keep the target and an ellipse around it, and paint overlapping shapes elsewhere."""
    x, y = pixel_centres(pictures.shape, pictures.device)
    (reach, softness), shapes = numbers[:, :2].split(1, 1), numbers[:, 2:].chunk(_SHAPES, 1)
    clutter = shapes[0][:, 7:].expand_as(pictures).clone()
    for shape in shapes[1:]:
        left, top, a, b, c, d, blur, colour = shape.split([1] * 7 + [3], 1)
        distance = torch.hypot(a * (x - left) + b * (y - top), c * (x - left) + d * (y - top))
        clutter.lerp_(colour, _inside(distance, blur))
    target = masks.amax(1, keepdim=True) > 0
    weights = target / target.sum((2, 3), keepdim=True).clamp(min=1)
    distance = torch.hypot(_deviations(x, weights), _deviations(y, weights)) / reach
    kept = _inside(distance, softness) * (pictures.amax(1, keepdim=True) > 0)
    return clutter.lerp_(pictures, torch.maximum(kept, target))


def _inside(distance: Tensor, blur: Tensor) -> Tensor:
    return ((1 - distance) / blur + 0.5).clamp_(0, 1)


def _deviations(position: Tensor, weights: Tensor) -> Tensor:
    """How far each pixel is from the target's centre, in the target's standard deviations."""
    offset = position - (position * weights).sum((2, 3), keepdim=True)
    return offset / (offset.square() * weights).sum((2, 3), keepdim=True).sqrt().clamp(min=0.02)
