from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from segssm.fit.losses import boundary_inputs, segmentation_loss, signed_distance
from segssm.fit.recipe import Loss


@pytest.fixture(scope="module")
def reference():
    return load_file(Path(__file__).parents[1] / "reference" / "boundary_loss.safetensors")


def test_distances_match_the_reference(reference):
    distances = boundary_inputs(reference["mask"][:, None].float(), 0).distances
    torch.testing.assert_close(distances[:, 0], reference["phi"], atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("epoch", "weights"), [(0, (1, 0.01)), (30, (0.7, 0.31)), (90, (0.1, 0.91)), (150, (0.1, 0.91))]
)
def test_cross_entropy_and_boundary_match_the_reference(reference, epoch, weights):
    targets = reference["mask"][:, None].float()
    boundary = boundary_inputs(targets, epoch)
    loss = segmentation_loss(reference["logits"], targets, Loss(dice=0), boundary)
    expected = weights[0] * reference["ce"] + weights[1] * reference["boundary"]
    assert loss.item() == pytest.approx(expected.item(), abs=1e-6)


def test_a_full_mask_has_no_boundary():
    assert not signed_distance(np.ones((4, 4), bool)).any()


def test_bce_and_dice_follow_the_paper_on_soft_masks():
    torch.manual_seed(0)
    logits, targets = torch.randn(3, 1, 8, 8), torch.rand(3, 1, 8, 8)
    pairs = zip(logits.sigmoid(), targets, strict=True)
    dice = sum((2 * (p * t).sum() + 1) / (p.sum() + t.sum() + 1) for p, t in pairs) / 3
    expected = F.binary_cross_entropy(logits.sigmoid(), targets) + 1 - dice
    torch.testing.assert_close(segmentation_loss(logits, targets, Loss()), expected)


def test_several_classes_get_ordinary_cross_entropy():
    torch.manual_seed(0)
    logits, labels = torch.randn(2, 4, 8, 8), torch.randint(4, (2, 8, 8))
    targets = F.one_hot(labels).permute(0, 3, 1, 2)[:, 1:].float()
    loss = segmentation_loss(logits, targets, Loss(dice=0))
    torch.testing.assert_close(loss, F.cross_entropy(logits, labels))


@pytest.mark.parametrize("outputs", [1, 2])
def test_the_loss_never_reads_a_value(outputs):
    """Meta tensors have none, so anything that would stall a GPU fails on them."""
    logits = torch.empty(2, outputs, 8, 8, device="meta")
    loss = segmentation_loss(logits, torch.empty(2, 1, 8, 8, device="meta"), Loss())
    assert loss.shape == ()
