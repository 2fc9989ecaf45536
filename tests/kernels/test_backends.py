import pytest
import torch

from segssm.errors import InputError
from segssm.kernels import backends, scan_torch, self_check

CPU, GPU = torch.device("cpu"), torch.device("cuda:0")
good = scan_torch.scan


def wrong_output(u, coefficients, *weights):
    return good(u, coefficients.flip(3), *weights)


def wrong_gradient(*tensors):
    return good(*tensors[:5], tensors[5].detach() + 0 * tensors[5])


def not_a_number(*tensors):
    return good(*tensors) * torch.nan


def no_compiler(*tensors):
    raise RuntimeError("Failed to find C compiler.\nMore advice")


@pytest.fixture
def installed(monkeypatch):
    """The scans of a pretend GPU, whose self-check runs on the CPU."""
    scans = {"torch": good}

    def load(name):
        if name not in scans:
            raise ModuleNotFoundError(name=name)
        return scans[name]

    def forget():
        backends._choose.cache_clear()
        backends._fault.cache_clear()

    monkeypatch.setattr(backends, "_load", load)
    monkeypatch.setattr(backends, "_requested", "auto")
    monkeypatch.setattr(backends, "check", lambda scan, device: self_check.check(scan, CPU))
    monkeypatch.setattr(self_check, "SIZES", self_check.SIZES[:1])
    forget()
    yield scans
    forget()


def test_the_first_working_backend_is_used_and_checked_once(installed):
    calls = []
    installed.update(triton=lambda *t: calls.append(1) or good(*t), mamba=no_compiler)
    assert backends.backend_for(GPU) == ("triton", "the first choice on cuda")
    assert backends.scan_for(GPU) is installed["triton"]
    assert calls == [1]
    assert backends.backend_for(CPU)[0] == "numba"


@pytest.mark.parametrize(
    ("scan", "reason"),
    [
        (wrong_output, "its output is off the reference by"),
        (wrong_gradient, "its gradient of skip is off the reference by 1.0e+00"),
        (not_a_number, "its output is off the reference by nan"),
        (no_compiler, "Failed to find C compiler;"),
    ],
)
def test_a_faulty_backend_is_passed_over_with_a_reason(installed, scan, reason):
    installed["triton"] = scan
    name, why = backends.backend_for(GPU)
    assert name == "torch"
    assert why.startswith(f"triton: {reason}")
    assert why.endswith("; mamba: mamba is not installed")


def test_a_named_backend_is_never_replaced(installed):
    installed["triton"] = wrong_output
    backends.use_backend("triton")
    with pytest.raises(InputError, match="triton backend cannot be used on cuda:0: its output"):
        backends.scan_for(GPU)
    with pytest.raises(InputError, match="does not run on cpu"):
        backends.scan_for(CPU)
    with pytest.raises(InputError, match="There is no backend 'cuda'"):
        backends.use_backend("cuda")


def test_a_card_on_which_nothing_works_is_refused(installed):
    installed["torch"] = not_a_number
    with pytest.raises(InputError, match="No scan backend works on cuda:0: use the CPU"):
        backends.scan_for(GPU)


def test_the_check_is_unaffected_by_its_caller_and_draws_no_random_numbers():
    before = torch.get_rng_state()
    with torch.inference_mode(), torch.autocast("cpu"):
        self_check.check(good, CPU)
    assert torch.equal(torch.get_rng_state(), before)
