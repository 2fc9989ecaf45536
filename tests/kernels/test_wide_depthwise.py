import pytest
import torch

from segssm.kernels.wide_depthwise import reference, wide_depthwise
from tests.kernels.comparison import assert_matches_reference


@pytest.mark.parametrize("size", [(1, 1), (3, 3), (5, 5), (1, 21), (21, 1), (7, 3), (3, 11)])
@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (2, 19, 5, 7), (3, 32, 2, 30), (1, 8, 26, 3)])
def test_matches_conv2d(size, shape):
    torch.manual_seed(0)
    inputs = [torch.randn(shape), torch.randn(shape[1], 1, *size), torch.randn(shape[1])]
    assert_matches_reference(wide_depthwise, reference, inputs)


def test_work_may_be_shared_among_more_threads_than_there_are_lines(monkeypatch):
    monkeypatch.setattr("segssm.kernels.wide_depthwise.thread_count", lambda: 7)
    torch.manual_seed(0)
    inputs = [torch.randn(2, 20, 3, 9), torch.randn(20, 1, 3, 5)]
    assert_matches_reference(wide_depthwise, reference, inputs)
