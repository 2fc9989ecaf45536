"""Cross-entropy, Dice and boundary losses. Targets are (batch, classes, H, W), no background."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from scipy.ndimage import distance_transform_edt
from torch import Tensor

from segssm.fit.recipe import Loss
from segssm.inference.model import probabilities_from


class Boundary(NamedTuple):
    """The boundary loss's inputs. All are tensors, so that a recorded graph sees them change."""

    distances: Tensor
    # Of the regional losses, then of this one.
    weights: Tensor


def segmentation_loss(
    logits: Tensor, targets: Tensor, settings: Loss, boundary: Boundary | None = None
) -> Tensor:
    logits = logits.float()
    loss = settings.cross_entropy * cross_entropy(logits, targets)
    if settings.dice:
        axes = (2, 3) if settings.dice_over == "image" else (0, 2, 3)
        loss = loss + settings.dice * dice_loss(class_probabilities(logits), targets, axes)
    if boundary is None:
        return loss
    distance = (boundary.distances * class_probabilities(logits)).mean()
    return boundary.weights[0] * loss + boundary.weights[1] * distance


def class_probabilities(logits: Tensor) -> Tensor:
    return probabilities_from(logits, "sigmoid" if logits.shape[1] == 1 else "softmax")


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    if logits.shape[1] == 1:
        return F.binary_cross_entropy_with_logits(logits, targets)
    return F.cross_entropy(logits, torch.cat([1 - targets.sum(1, keepdim=True), targets], 1))


def dice_loss(probabilities: Tensor, targets: Tensor, axes: tuple[int, ...]) -> Tensor:
    overlap = (probabilities * targets).sum(axes)
    return 1 - ((2 * overlap + 1) / (probabilities.sum(axes) + targets.sum(axes) + 1)).mean()


def boundary_inputs(targets: Tensor, epoch: int) -> Boundary:
    """Distances are measured on the host, which is why this is apart from the loss."""
    regions = (targets > 0.5).flatten(0, 1).cpu().numpy()
    distances = torch.from_numpy(np.stack([signed_distance(region) for region in regions]))
    shift = 0.01 * min(epoch, 90)
    weights = targets.new_tensor([1 - shift, shift + 0.01])
    return Boundary(distances.view(targets.shape).to(targets), weights)


def signed_distance(region: np.ndarray) -> np.ndarray:
    """Positive outside, zero on the inner rim and negative within; zero if there is no rim."""
    if region.all() or not region.any():
        return np.zeros(region.shape)
    return np.where(region, 1 - distance_transform_edt(region), distance_transform_edt(~region))
