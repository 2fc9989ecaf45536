"""Flips, turns, zooms and crops, composed so that a batch is resampled once."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from segssm.fit.recipe import Geometry
from segssm.inference.cleanup import bounding_box

# A crop enlarges the stored picture, which would be a blur beyond this.
_MOST_MAGNIFICATION = 3


def draw_view(settings: Geometry, target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A (2, 3) map from the new view's (x, y) to the picture's, both running from −1 to 1."""
    linear, centre = np.eye(2), np.zeros(2)
    if rng.random() < settings.flip_left_right:
        linear = linear @ np.diag([-1, 1])
    if rng.random() < settings.flip_up_down:
        linear = linear @ np.diag([1, -1])
    if rng.random() < settings.quarter_turn:
        flip = np.diag(rng.permutation([-1, 1]))
        linear = linear @ _rotation(90 * int(rng.integers(4))).round() @ flip
    if rng.random() < settings.rotate:
        sides = np.array(target.shape[::-1])
        turn = _rotation(round(rng.uniform(*settings.degrees)))
        linear = linear @ (turn * sides / sides[:, None])
    if rng.random() < settings.crop:
        edges = _edges(target, rng)
        half = np.diff(edges)[:, 0] / 2
        reach = np.clip(
            half.max() * rng.uniform(*settings.crop_context), 1 / _MOST_MAGNIFICATION, 1
        )
        centre = edges.mean(1) + rng.uniform(-1, 1, 2) * np.maximum(reach - half, 0) / 2
        linear = reach * linear @ _stretch(settings, rng)
        centre = centre.clip(reach - 1, 1 - reach)
    elif rng.random() < settings.zoom:
        scale = math.exp(rng.uniform(*np.log(settings.scale)))
        linear = linear @ _stretch(settings, rng) / scale
        centre = 2 * rng.uniform(-settings.shift, settings.shift, 2)
    return np.column_stack([linear, centre])


def warp(
    pictures: Tensor,
    masks: Tensor,
    views: np.ndarray,
    settings: Geometry,
    *,
    soft: bool,
    size: tuple[int, ...] | None = None,
) -> tuple[Tensor, Tensor]:
    """Resample pictures and masks alike, unless no view moves. Only `soft` masks are blended."""
    if (views == np.eye(2, 3)).all():
        return pictures, masks
    maps = torch.from_numpy(views).float().to(pictures.device, non_blocking=True)
    x, y = pixel_centres(size or pictures.shape, pictures.device)
    across, down, offset = maps[:, None, None].unbind(-1)
    grid = x[..., None] * across + (y[..., None] * down + offset)

    def resample(planes: Tensor, mode: str) -> Tensor:
        return F.grid_sample(planes, grid, mode, settings.padding, align_corners=False)

    mode = settings.interpolation
    return resample(pictures, mode), resample(masks, mode if soft else "nearest")


def pixel_centres(shape: tuple[int, ...], device: torch.device) -> tuple[Tensor, Tensor]:
    """x as (1, W) and y as (H, 1), on a picture that runs from −1 to 1."""
    y, x = ((2 * torch.arange(n, device=device) + 1) / n - 1 for n in shape[-2:])
    return x[None], y[:, None]


def _edges(target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Left and right, then top and bottom, from −1 to 1."""
    if (box := bounding_box(target > 0)) is None:
        # A closer look must also learn to reject a false find.
        return rng.uniform(-0.5, 0.5, (2, 1)) + np.array([-0.15, 0.15])
    edges = np.array([[axis.start, axis.stop] for axis in box[::-1]])
    return 2 * edges / np.array(target.shape[::-1])[:, None] - 1


def _stretch(settings: Geometry, rng: np.random.Generator) -> np.ndarray:
    aspect = settings.aspect ** rng.uniform(-0.5, 0.5)
    return np.diag([aspect, 1 / aspect])


def _rotation(degrees: float) -> np.ndarray:
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cosine, -sine], [sine, cosine]])
