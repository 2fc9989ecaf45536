import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from segssm.kernels.s4 import convolve_by_matrices, s4_convolve, s4_kernel, two_sided
from segssm.kernels.s4_reference import s4_kernel_reference
from tests.kernels.comparison import assert_matches_reference
from tests.networks.parity import assert_within, reference

DATA = reference("s4_kernel")


def system(dtype=torch.float64):
    poles, P, B, C = (torch.view_as_complex(DATA[k].to(dtype)) for k in ("Lambda", "P", "B", "C"))
    return [v.clone() for v in (poles, P, B, C.transpose(0, 1), DATA["dt"].to(dtype))]


@pytest.mark.parametrize("kernel", [s4_kernel, s4_kernel_reference])
@pytest.mark.parametrize("length", [16, 256])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-9), (torch.float32, 1e-4)])
def test_matches_the_original(kernel, length, dtype, tolerance):
    assert_within(kernel(*system(dtype), length), DATA[f"K_{length}"].transpose(0, 1), tolerance)


@pytest.mark.parametrize("length", [1, 2, 37])
def test_batched_outputs_and_gradients_match_the_reference(length):
    torch.manual_seed(0)
    inputs = [torch.stack([v, 1.1 * v, 0.7 * v]).requires_grad_() for v in system()]
    weights = torch.randn(3, 4, 2, length, dtype=torch.float64)
    fast, plain = s4_kernel(*inputs, length), s4_kernel_reference(*inputs, length)
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(
        torch.autograd.grad(fast, inputs, weights), torch.autograd.grad(plain, inputs, weights)
    )


def test_the_number_of_operations_does_not_grow_with_the_length():
    class Count(TorchDispatchMode):
        operations = 0

        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            self.operations += not operation.is_view
            return operation(*args, **(kwargs or {}))

    counts, inputs = [], system()
    for length in (8, 256):
        with Count() as count:
            s4_kernel(*inputs, length)
        counts.append(count.operations)
    assert counts[0] == counts[1] < 70


@pytest.mark.parametrize("convolve", [s4_convolve, convolve_by_matrices])
def test_the_backward_kernel_starts_one_place_off_the_diagonal(convolve):
    taps = two_sided(torch.tensor([[1.0, 2, 3]]), torch.tensor([[4.0, 5, 6]]))
    impulses = torch.eye(3).view(3, 1, 1, 3)
    matrix = convolve(impulses, torch.ones(1, 1), taps).reshape(3, 3).T
    assert matrix.tolist() == [[1, 4, 5], [2, 1, 4], [3, 2, 1]]


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 6), (7, 10)])
def test_both_ways_to_convolve_agree(rows, columns):
    torch.manual_seed(0)
    x, taps = torch.randn(2, 5, rows, columns), [torch.randn(5, 2 * n - 1) for n in (rows, columns)]
    assert_matches_reference(s4_convolve, convolve_by_matrices, [x, *taps])
