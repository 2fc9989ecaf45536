from functools import partial

import pytest
import torch

from segssm.kernels import depthwise
from tests.kernels.comparison import assert_matches_reference


@pytest.mark.parametrize("silu", [False, True])
@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (2, 5, 7, 24), (3, 2, 1, 16), (1, 9, 4, 37)])
def test_outputs_and_gradients_match_the_reference(shape, silu):
    torch.manual_seed(0)
    inputs = [torch.randn(shape), torch.randn(3, 3, shape[3]), torch.randn(shape[3])]
    assert_matches_reference(
        partial(depthwise.depthwise_3x3, silu=silu), partial(depthwise.reference, silu=silu), inputs
    )
