import pytest
import torch

from segssm.kernels import norm
from tests.kernels.comparison import assert_matches_reference


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize("shape", [(1, 3), (2, 5, 7, 24), (67, 16), (3, 33, 37)])
def test_outputs_and_gradients_match_the_reference(shape, gated):
    torch.manual_seed(0)
    inputs = [torch.randn(shape) + 3, torch.randn(shape[-1]), torch.randn(shape[-1])]
    inputs += [torch.randn(shape) * 4] * gated

    def calling(function):
        return lambda x, weight, bias, gate=None: function(x, weight, bias, 1e-5, gate)

    assert_matches_reference(calling(norm.layer_norm), calling(norm.reference), inputs)
