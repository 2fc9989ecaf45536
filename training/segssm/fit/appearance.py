"""Other cameras, lamps and lenses. The host draws the numbers; the device changes the pixels."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from segssm.fit.backdrop import draw_backdrop, with_backdrop
from segssm.fit.geometry import pixel_centres
from segssm.fit.recipe import Appearance

_LUMA = np.array([0.299, 0.587, 0.114])
# The cross product with the grey axis, about which hues turn.
_AROUND_GREY = np.cross(np.eye(3), np.full(3, 3**-0.5))


def change_appearance(
    pictures: Tensor, masks: Tensor, settings: Appearance, rngs: Sequence[Generator]
) -> None:
    """Change pictures in 0…255, in place. Whatever is blacked out leaves the masks too."""

    def choose(
        chance: float, draw: Callable[[Appearance, Generator], Sequence[float]]
    ) -> tuple[Tensor, Tensor] | None:
        drawn = {i: draw(settings, rng) for i, rng in enumerate(rngs) if rng.random() < chance}
        if not drawn:
            return None
        numbers = torch.tensor(list(drawn.values()), dtype=torch.float32)[..., None, None]
        chosen = torch.tensor(list(drawn))
        device = pictures.device
        return chosen.to(device, non_blocking=True), numbers.to(device, non_blocking=True)

    if choice := choose(settings.backdrop, lambda _, rng: draw_backdrop(rng)):
        chosen, numbers = choice
        pictures[chosen] = with_backdrop(pictures[chosen], masks[chosen], numbers)
    for chance, draw, change in (
        (settings.colour, _draw_colour, _colour),
        (settings.lighting, _draw_lighting, _lighting),
        (settings.blur, _draw_blur, _blur),
    ):
        if choice := choose(chance, draw):
            chosen, numbers = choice
            pictures[chosen] = change(pictures[chosen], numbers)
    for chance, draw, shade in (
        (settings.vignette, _draw_vignette, _vignette),
        (settings.borders, _draw_borders, _borders),
    ):
        if choice := choose(chance, draw):
            chosen, numbers = choice
            light = shade(*pixel_centres(pictures.shape, pictures.device), numbers)
            pictures[chosen] *= light
            masks[chosen] *= light > 0.1
    if choice := choose(settings.noise, _draw_noise):
        chosen, levels = choice
        # The same in every channel, so that a scan stays grey.
        pictures[chosen] += torch.randn_like(masks[chosen, :1]) * levels
    pictures.clamp_(0, 255)


def _draw_colour(settings: Appearance, rng: Generator) -> list[float]:
    def factor(amount: float) -> float:
        return 1 + rng.uniform(-amount, amount)

    angle = math.radians(rng.uniform(-settings.hue_degrees, settings.hue_degrees))
    hue = math.cos(angle) * np.eye(3) + math.sin(angle) * _AROUND_GREY + (1 - math.cos(angle)) / 3
    saturation = factor(settings.saturation)
    gains = factor(settings.brightness) * np.diag([factor(settings.white_balance) for _ in "rgb"])
    matrix = gains @ hue @ (saturation * np.eye(3) + (1 - saturation) * _LUMA)
    return [*matrix.ravel(), factor(settings.contrast), settings.gamma ** rng.uniform(-1, 1)]


def _colour(pictures: Tensor, numbers: Tensor) -> Tensor:
    matrix, contrast, gamma = numbers.split([9, 1, 1], 1)
    mixed = torch.bmm(matrix.reshape(-1, 3, 3) / 255, pictures.flatten(2)).view(pictures.shape)
    mixed = mixed.lerp_(mixed.mean((2, 3), keepdim=True), 1 - contrast).clamp_(1e-4, 1)
    # Faster on a CPU than pow with a tensor of exponents.
    return mixed.log_().mul_(gamma).exp_().mul_(255)


def _draw_lighting(settings: Appearance, rng: Generator) -> list[float]:
    return list(rng.uniform(-settings.falloff, settings.falloff, 2) / 2**0.5)


def _lighting(pictures: Tensor, slopes: Tensor) -> Tensor:
    x, y = pixel_centres(pictures.shape, pictures.device)
    return pictures.mul_(1 + slopes[:, :1] * x + slopes[:, 1:] * y)


def _draw_blur(settings: Appearance, rng: Generator) -> list[float]:
    reach = min(math.ceil(2 * settings.blur_pixels), 15)
    spread = settings.blur_pixels * rng.uniform(0.3, 1)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / spread) ** 2)
    return list(taps / taps.sum())


def _blur(pictures: Tensor, taps: Tensor) -> Tensor:
    column = taps.repeat_interleave(3, 0).transpose(1, 2)
    planes = F.pad(pictures.flatten(0, 1)[None], [taps.shape[1] // 2] * 4, "replicate")
    for kernel in (column, column.transpose(2, 3)):
        planes = F.conv2d(planes, kernel, groups=len(kernel))
    return planes.reshape(pictures.shape)


def _draw_vignette(settings: Appearance, rng: Generator) -> list[float]:
    radius = rng.uniform(0.9, 1.35)
    # Photos are squashed to the network's size, which makes the rim an ellipse.
    across = radius * rng.uniform(0.75, 1)
    softness, darkness = 0.02 * 20 ** rng.random(), min(rng.uniform(0.5, 1.5), 1)
    return [*rng.uniform(-0.06, 0.06, 2), across, radius, softness, darkness]


def _vignette(x: Tensor, y: Tensor, numbers: Tensor) -> Tensor:
    centre_x, centre_y, across, down, softness, darkness = numbers.split(1, 1)
    distance = torch.hypot((x - centre_x) / across, (y - centre_y) / down)
    return 1 - darkness * ((distance - 1) / softness + 0.5).clamp_(0, 1)


def _draw_borders(settings: Appearance, rng: Generator) -> list[float]:
    return list(1 - rng.uniform(0.02, 0.25, 4) * (rng.random(4) < 0.6))


def _borders(x: Tensor, y: Tensor, numbers: Tensor) -> Tensor:
    left, right, top, bottom = numbers.split(1, 1)
    return (((x > -left) & (x < right)) & ((y > -top) & (y < bottom))).float()


def _draw_noise(settings: Appearance, rng: Generator) -> list[float]:
    return [rng.uniform(0, settings.noise_levels)]
