"""Holding a fast kernel to its reference."""

from contextlib import contextmanager

import torch


@contextmanager
def poisoned_memory():
    """Fills every new empty tensor with NaN, so an element that a kernel skips cannot pass."""
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


def assert_matches_reference(kernel, reference, inputs, tolerance=2e-5):
    """Compare the output, with and without autograd, and every gradient, against float64."""
    exact = [each.detach().double().requires_grad_() for each in inputs]
    expected = reference(*exact)
    weights = torch.randn(expected.shape, generator=torch.Generator().manual_seed(1))
    wanted = [expected, expected, *torch.autograd.grad(expected, exact, weights.double())]
    with poisoned_memory():
        tracked = [each.detach().requires_grad_() for each in inputs]
        output = kernel(*tracked)
        found = [kernel(*inputs), output, *torch.autograd.grad(output, tracked, weights)]
    for index, (got, want) in enumerate(zip(found, wanted, strict=True)):
        assert got.shape == want.shape
        assert (got - want).abs().max() <= tolerance * want.abs().max() + 1e-6, f"result {index}"
