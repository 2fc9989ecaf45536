import pytest
import torch

from segssm.kernels import scan_numba, scan_reference, scan_torch
from tests.kernels.comparison import assert_matches_reference


def scan_inputs(batch, rows, columns, channels, rank, states=16):
    torch.manual_seed(0)
    return [
        torch.randn(batch, rows, columns, channels),
        torch.randn(batch, rows, columns, 4, rank + 2 * states),
        torch.randn(4, rank, channels),
        torch.randn(4, channels) - 2,
        torch.randn(4, states, channels),
        torch.randn(4, channels),
    ]


@pytest.mark.parametrize("backend", [scan_numba, scan_torch])
@pytest.mark.parametrize(
    "sizes", [(1, 1, 1, 1, 1), (2, 5, 7, 24, 2), (1, 8, 8, 16, 1), (3, 11, 9, 37, 3, 5)]
)
def test_outputs_and_gradients_match_the_reference(backend, sizes):
    assert_matches_reference(backend.scan, scan_reference.scan, scan_inputs(*sizes))


@pytest.mark.parametrize("bias", [-30.0, 100.0])
def test_extreme_steps_stay_accurate(bias):
    inputs = scan_inputs(1, 6, 6, 8, 1)
    inputs[3] += bias
    expected = scan_reference.scan(*[each.double() for each in inputs]).float()
    assert (scan_numba.scan(*inputs) - expected).abs().max() < 1e-5 * expected.abs().max()


def test_slow_decay_does_not_drift_over_a_long_sequence():
    inputs = scan_inputs(1, 64, 64, 2, 1, states=2)
    inputs[3] -= 4
    expected = scan_reference.scan(*[each.double() for each in inputs]).float()
    assert (scan_numba.scan(*inputs) - expected).abs().max() < 1e-5 * expected.abs().max()


def test_channels_shared_among_many_threads_give_the_same_result(monkeypatch):
    inputs = scan_inputs(1, 5, 7, 72, 2)
    expected = scan_numba.scan(*inputs)
    monkeypatch.setattr(scan_numba, "thread_count", lambda: 6)
    assert torch.equal(scan_numba.scan(*inputs), expected)


def test_a_nan_is_not_hidden():
    inputs = scan_inputs(1, 4, 4, 8, 1)
    inputs[1][0, 0, 0, 0, 0] = torch.nan
    assert scan_numba.scan(*inputs).isnan().all()
