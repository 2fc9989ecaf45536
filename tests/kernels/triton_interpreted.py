"""The Triton scan in Triton's interpreter. `test_scan_triton.py` runs this in its own process."""

import pytest
import torch

from segssm.kernels import scan_reference, scan_triton
from segssm.kernels.self_check import example
from tests.kernels.comparison import assert_matches_reference


@pytest.fixture
def _small_tiles(monkeypatch):
    """The interpreter scans one element at a time, so edges are tested on small tiles."""
    monkeypatch.setattr(scan_triton, "TILE", {"CHUNK": 4, "BLOCK": 2, "RANK": 1, "STATES": 2})
    monkeypatch.setattr(scan_triton, "CARRY_TILE", {"ROWS": 2, "COLUMNS": 8})


@pytest.mark.usefixtures("_small_tiles")
@pytest.mark.parametrize(
    "sizes",
    [(1, 1, 1, 1, 1, 1), (2, 2, 3, 3, 3, 3), (1, 6, 3, 2, 1, 2), (1, 1, 8, 1, 2, 2)],
    ids=["one pixel", "ragged everywhere", "three carries", "whole chunks"],
)
def test_outputs_and_gradients_match_the_reference(sizes):
    assert_matches_reference(scan_triton.scan, scan_reference.scan, example(*sizes))


@pytest.mark.usefixtures("_small_tiles")
@pytest.mark.parametrize("bias", [-12.0, 100.0])
def test_extreme_steps_stay_accurate(bias):
    inputs = example(1, 2, 3, 2, 1, 2)
    inputs[3] += bias
    inputs[5].zero_()
    expected = scan_reference.scan(*[each.double() for each in inputs])
    assert (scan_triton.scan(*inputs) - expected).abs().max() < 1e-5 * expected.abs().max()


@pytest.mark.usefixtures("_small_tiles")
def test_a_nan_is_not_hidden():
    inputs = example(1, 2, 3, 1, 1, 2)
    inputs[1][0, 0, 0, 0, 0] = torch.nan
    assert scan_triton.scan(*inputs).isnan().all()
