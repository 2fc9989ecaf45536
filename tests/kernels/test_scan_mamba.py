"""Our side of the mamba-ssm backend: the layouts that it hands to `selective_scan_fn`."""

import runpy
import sys
from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F

from segssm.kernels import scan_reference
from segssm.kernels.self_check import example
from tests.kernels.comparison import assert_matches_reference


def documented_scan(u, delta, A, B, C, D, *, delta_bias, delta_softplus):
    """u and delta are (batch, dim, L), A is (dim, N), and B and C are (batch, groups, N, L)."""
    assert delta_softplus
    assert all(each.is_contiguous() for each in (u, delta, A, B, C, D, delta_bias))
    step = F.softplus(delta + delta_bias[:, None])
    B, C = (each.repeat_interleave(len(A) // each.shape[1], 1) for each in (B, C))
    h, y = 0, []
    for t in range(u.shape[2]):
        h = (step[..., t, None] * A).exp() * h + (step * u)[..., t, None] * B[..., t]
        y.append((h * C[..., t]).sum(-1))
    return torch.stack(y, -1) + D[:, None] * u


@pytest.mark.parametrize("sizes", [(1, 1, 1, 1, 1), (2, 5, 7, 6, 2)])
def test_outputs_and_gradients_match_the_reference(sizes, monkeypatch):
    interface = SimpleNamespace(selective_scan_fn=documented_scan)
    monkeypatch.setitem(sys.modules, "mamba_ssm.ops.selective_scan_interface", interface)
    scan = runpy.run_module("segssm.kernels.scan_mamba")["scan"]
    assert_matches_reference(scan, scan_reference.scan, example(*sizes))
