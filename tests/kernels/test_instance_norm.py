import pytest
import torch

from segssm.kernels.instance_norm import leaky_instance_norm, reference
from tests.kernels.comparison import assert_matches_reference


@pytest.mark.parametrize("branches", [1, 2])
@pytest.mark.parametrize("shape", [(1, 1, 2, 2), (2, 19, 5, 7), (3, 32, 1, 30), (1, 8, 26, 1)])
def test_matches_pytorch(branches, shape):
    torch.manual_seed(0)
    inputs = [torch.randn(shape) * (k + 1) + k for k in range(branches)]
    assert_matches_reference(leaky_instance_norm, reference, inputs)


def test_a_large_mean_does_not_swamp_the_variance():
    torch.manual_seed(0)
    x = torch.randn(1, 16, 64, 64) + 1000
    assert (leaky_instance_norm(x) - reference(x.double())).abs().max() < 1e-3


def test_a_flat_image_gives_zeros():
    assert not leaky_instance_norm(torch.full((1, 16, 8, 8), 3.0)).any()
