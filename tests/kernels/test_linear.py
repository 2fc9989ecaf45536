import pytest
import torch
import torch.nn.functional as F

from segssm.kernels import linear
from tests.kernels.comparison import poisoned_memory


@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("sizes", [(1, 1, 1), (7, 12, 24), (64, 40, 133), (500, 300, 17)])
@torch.no_grad()
def test_it_matches_pytorch_with_weights_in_either_order(monkeypatch, sizes, threads):
    monkeypatch.setattr(linear, "thread_count", lambda: threads)
    rows, inputs, outputs = sizes
    torch.manual_seed(0)
    x, weight = torch.randn(2, rows, inputs + 3)[..., 3:], torch.randn(outputs, inputs)
    for arguments in [(weight, torch.randn(outputs)), (linear.in_kernel_order(weight), None)]:
        with poisoned_memory():
            found = linear.linear(x, *arguments)
        torch.testing.assert_close(found, F.linear(x, *arguments), atol=1e-4, rtol=1e-4)
