import math

import pytest
import torch

from segssm.networks.s5utis.network import S5Utis
from segssm.networks.s5utis.s4_2d import S4Layers, hippo_legs
from segssm.networks.s5utis.settings import S5UtisSettings
from tests.networks.parity import assert_within, reference


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def run(layers, x):
    return layers(*x.shape[2:])[0](x)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-9), (torch.float32, 1e-4)])
def test_matches_s4nd(dtype, tolerance):
    data = reference("s4_2d")
    poles, P, B, C, step = (
        torch.stack([data[f"h.{name}"], data[f"w.{name}"]])[None]
        for name in ("Lambda", "P", "B", "C", "dt")
    )
    layers = S4Layers(1, 4).to(dtype)
    layers.load_state_dict(
        {
            "log_damping": (-poles[..., 0]).log(),
            "frequency": poles[..., 1],
            "P": P,
            "B": B,
            "C": C.transpose(2, 3),
            "log_step": step.log(),
            "D": data["D"][None],
        }
    )
    assert_within(run(layers, data["x"].to(dtype)), data["y"], tolerance)


def test_starts_from_hippo_legs():
    data = reference("s4_kernel")
    frequencies, B = map(torch.tensor, hippo_legs())
    assert_within(frequencies, data["init_Lambda"][:, 1], 1e-9)
    assert_within(B, data["init_B"], 1e-9)
    layers = S4Layers(1, 4)
    assert_within(layers.P[0, 1].norm(dim=-1), data["init_P"], 1e-5)
    assert_within(-layers.log_damping[0, 1].exp(), data["init_Lambda"][:, 0], 1e-6)


def test_float32_is_accurate_at_512_pixel_inputs():
    layers = S4Layers(2, 32)
    single = layers(128, 128)[1].vertical
    double = layers.double()(128, 128)[1].vertical
    assert (single - double).abs().max() < 1e-4 * double.abs().max()


def write_through_data(layers, other):
    for ours, theirs in zip(layers.parameters(), other.parameters(), strict=True):
        ours.data.copy_(theirs)


def average(layers, other):
    torch._foreach_lerp_(list(layers.parameters()), list(other.parameters()), 1.0)


def load(layers, other):
    layers.load_state_dict(other.state_dict())


def assign(layers, other):
    layers.load_state_dict(other.state_dict(), assign=True)


@pytest.mark.parametrize("change", [write_through_data, average, load, assign])
@torch.no_grad()
def test_the_cache_notices_changed_weights(change):
    layers, other, x = S4Layers(1, 4).eval(), S4Layers(1, 4), torch.randn(1, 4, 6, 5)
    assert layers(6, 5) is layers(6, 5)
    change(layers, other)
    torch.testing.assert_close(run(layers, x), run(other, x))


@torch.no_grad()
def test_the_cache_notices_another_size_or_type():
    layers = S4Layers(1, 4)
    assert layers(6, 5)[0].horizontal.shape == (4, 9)
    assert layers(6, 7)[0].horizontal.shape == (4, 13)
    assert layers.double()(6, 7)[0].horizontal.dtype == torch.float64


def test_rescaling_and_bandlimit_each_bring_two_resolutions_closer():
    def mismatch(**options):
        torch.manual_seed(0)
        layers = S4Layers(1, 16, **options).requires_grad_(False)
        layers.D.zero_()
        wave = torch.sin((torch.arange(128) + 0.5) * 3 * math.pi / 128)
        fine = torch.outer(wave, wave).expand(1, 16, -1, -1)
        shrink = torch.nn.AvgPool2d(2)
        expected = run(layers, shrink(fine))
        return (shrink(run(layers, fine)) - expected).norm() / expected.norm()

    rescaled = mismatch(resolution=(64, 64))
    assert mismatch(resolution=(64, 64), bandlimit=0.2) < rescaled < mismatch() / 2


@torch.no_grad()
def test_rescaling_changes_only_the_axis_whose_size_differs():
    plain = S5Utis(S5UtisSettings(), 2)
    rescaled = S5Utis(S5UtisSettings(s4_resolution=(64, 128)), 2)
    rescaled.load_state_dict(plain.state_dict())
    for index, side in enumerate((16, 8, 4, 2)):
        before, after = (n.encoder.stages[index].s4(side, side)[0] for n in (plain, rescaled))
        assert torch.equal(before.vertical, after.vertical)
        assert not torch.allclose(before.horizontal, after.horizontal)
