import pytest
import torch

from segssm.networks.hvmunet.ss2d import SS2D
from tests.kernels.comparison import poisoned_memory


@pytest.mark.parametrize("shape", [(1, 1, 1, 2), (2, 5, 7, 12), (1, 9, 4, 37)])
def test_prediction_computes_what_training_does(shape):
    torch.manual_seed(0)
    layer, x = SS2D(shape[3], 16), torch.randn(shape)
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.normal_(std=0.3)
        with poisoned_memory():
            chained = layer(x)
    torch.testing.assert_close(chained, layer(x), atol=2e-5, rtol=1e-4)
