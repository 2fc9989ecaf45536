"""Holding a scan backend to the reference, on the device where it is about to be used."""

from collections.abc import Callable

import torch
from torch import Tensor

from segssm.kernels import scan_reference

RESULTS = ("y", "u", "coefficients", "step_weight", "step_bias", "log_decay", "skip")
# Rounding stays a hundred times below this, and a misplaced pixel lands far above it.
TOLERANCE = 1e-3
# Batch, rows, columns, channels and rank. Both end in part of a chunk and part of a block of
# channels, and the second is long enough for the Triton kernel to carry its state twice over.
SIZES = ((2, 5, 7, 24, 2), (1, 35, 31, 3, 1))


def example(
    batch: int, rows: int, columns: int, channels: int, rank: int, states: int = 16
) -> list[Tensor]:
    """Inputs of a scan, in which some states fade within a pixel and others last for hundreds."""
    generator = torch.Generator().manual_seed(0)
    shapes = [(batch, rows, columns, channels), (batch, rows, columns, 4, rank + 2 * states)]
    shapes += [(4, rank, channels), (4, channels), (4, states, channels), (4, channels)]
    u, coefficients, weight, bias, log_decay, skip = (
        torch.randn(shape, generator=generator, dtype=torch.float32, device="cpu")
        for shape in shapes
    )
    return [u, coefficients, weight / rank**0.5, bias - 3, 1.5 * log_decay, skip]


def disagreement(
    scan: Callable[..., Tensor], inputs: list[Tensor], device: torch.device
) -> dict[str, float]:
    """The largest error in y and in each gradient, relative to the largest true value.

    That is taken as at least 0.1, since a lone pixel gives the decay no gradient at all.
    """
    wanted = _results(scan_reference.scan, [each.double() for each in inputs])
    found = _results(scan, [each.to(device) for each in inputs])
    return {
        name: float((got.cpu() - want).abs().max() / want.abs().max().clamp(min=0.1))
        for name, got, want in zip(RESULTS, found, wanted, strict=True)
    }


def check(scan: Callable[..., Tensor], device: torch.device) -> None:
    """Raise if `scan` is wrong. The caller's random numbers and autograd mode play no part."""
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast(device.type, enabled=False),
    ):
        for sizes in SIZES:
            for name, error in disagreement(scan, example(*sizes), device).items():
                if not error < TOLERANCE:
                    what = "its output" if name == "y" else f"its gradient of {name}"
                    raise ArithmeticError(f"{what} is off the reference by {error:.1e}")


def _results(scan: Callable[..., Tensor], inputs: list[Tensor]) -> list[Tensor]:
    inputs = [each.detach().requires_grad_() for each in inputs]
    y = scan(*inputs)
    return [y.detach(), *torch.autograd.grad(y, inputs, inputs[0].detach().cos())]
