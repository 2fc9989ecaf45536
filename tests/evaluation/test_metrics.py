import math
from unittest.mock import patch

import numpy as np
import pytest
import torch
from scipy import ndimage

from segssm.evaluation.metrics import Counts, count_labels, dice, overlap_scores
from segssm.evaluation.surfaces import surface_scores

# MONAI 1.6 decorates a network with this, which torch has removed.
with patch("torch.jit.interface", lambda kind: kind, create=True):
    from monai import metrics as monai

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def blobs(shape, seed):
    """Labels 0 to 2, in pieces with holes that run into the border."""
    noise = np.random.default_rng(seed).normal(size=(3, *shape))
    return np.stack([ndimage.gaussian_filter(each, 3) for each in noise]).argmax(0).astype(np.uint8)


def one_hot(mask):
    return torch.from_numpy(np.stack([mask == label for label in range(3)])[None]).float()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("shape", "spacing"), [((41, 57), (1, 1)), ((13, 30, 25), (2.5, 0.7, 0.9))]
)
def test_every_score_agrees_with_monai(shape, spacing, seed):
    predicted, truth = blobs(shape, seed), blobs(shape, seed + 10)
    pair = one_hot(predicted), one_hot(truth)
    matrix = monai.get_confusion_matrix(*pair, include_background=False)
    expected = {
        "dice": monai.compute_dice(*pair, include_background=False),
        "iou": monai.compute_iou(*pair, include_background=False),
        "miou": monai.compute_iou(*pair, include_background=True),
        "pixel_accuracy": torch.from_numpy(predicted == truth).float(),
        "hd95": monai.compute_hausdorff_distance(*pair, percentile=95, spacing=spacing),
        "surface_dice": monai.compute_surface_dice(*pair, [2.0, 2.0], spacing=spacing),
        **{
            name: monai.compute_confusion_matrix_metric(name, matrix)
            for name in ("sensitivity", "specificity", "accuracy")
        },
    }
    found = overlap_scores(count_labels(predicted, truth, [1, 2]))
    surfaces = [surface_scores(predicted == n, truth == n, spacing, 2.0) for n in (1, 2)]
    found |= {name: np.mean([each[name] for each in surfaces]) for name in surfaces[0]}
    assert found == pytest.approx({k: v.mean().item() for k, v in expected.items()}, rel=1e-5)
    assert dice(predicted, truth, [1, 2]) == found["dice"]


def test_absent_classes_do_not_flatter():
    truth, empty = np.array([[6, 6, 0, 0]]), np.zeros((1, 4))
    assert dice(np.array([[6, 0, 0, 6]]), truth, range(1, 14)) == 0.5
    assert dice(empty, truth, [6]) == 0
    assert dice(empty, empty, [6]) == 1
    assert overlap_scores(count_labels(empty, empty, [6]))["sensitivity"] is None


def test_masks_of_different_shapes_are_not_broadcast():
    with pytest.raises(ValueError, match="shapes"):
        Counts.of(np.ones((1, 4), bool), np.ones((4, 4), bool))


def test_a_miss_costs_the_diagonal():
    full, empty = np.ones((3, 4), bool), np.zeros((3, 4), bool)
    assert surface_scores(empty, full, (2, 2), 1) == {"hd95": 10, "surface_dice": 0}
    assert surface_scores(empty, empty, (2, 2), 1) == {"hd95": None, "surface_dice": 1}


def test_a_lone_trusted_slice_is_scored_by_its_outline():
    predicted, truth = blobs((5, 30, 30), 0) == 1, blobs((5, 30, 30), 1) == 1
    flat = surface_scores(predicted[2], truth[2], (1, 1), 2)
    assert 0 < flat["hd95"] < math.hypot(30, 30)
    assert surface_scores(predicted, truth, (5, 1, 1), 2, np.arange(5) == 2) == flat
    assert surface_scores(predicted[2:3], truth[2:3], (5, 1, 1), 2) == flat
