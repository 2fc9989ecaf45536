"""What every network, and every ablation of one, must do."""

import copy

import pytest
import torch
from pydantic import TypeAdapter
from safetensors.torch import load, save

from segssm.networks.build import build_network
from segssm.networks.settings import NetworkSettings

VARIANTS = [
    {"name": "hvmunet"},
    {"name": "hvmunet", "orders": [1, 2, 3, 4]},
    {"name": "hvmunet", "order_mixer": "linear"},
    {"name": "hvmunet", "gate_mixer": "fourier"},
    {"name": "hvmunet", "order_mixer": "linear", "gate_mixer": "fourier"},
    {"name": "hvmunet", "block": "vss"},
    {"name": "s5utis"},
    {"name": "s5utis", "s4": False},
    {"name": "s5utis", "decoder": "ham"},
    {"name": "s5utis", "s4": False, "decoder": "ham"},
    {"name": "s5utis", "s4_mix": False, "s4_resolution": [64, 64], "s4_bandlimit": 0.2},
    {"name": "unet"},
    {"name": "unet", "s4": True, "width": 16},
]
OUTPUTS = 3


@pytest.fixture(scope="module", params=VARIANTS, ids=lambda v: "-".join(map(str, v.values())))
def settings(request):
    return TypeAdapter(NetworkSettings).validate_python(request.param)


@pytest.fixture(scope="module")
def pristine(settings):
    torch.manual_seed(0)
    network = build_network(settings, OUTPUTS)
    # Residual branches start almost switched off, which would hide their faults.
    with torch.no_grad():
        for parameter in network.parameters():
            if parameter.ndim == 1 and parameter.abs().max() <= 0.011:
                parameter.uniform_(0.05, 0.15)
    return network


@pytest.fixture
def network(pristine):
    return copy.deepcopy(pristine).eval()


@pytest.fixture
def images():
    torch.manual_seed(1)
    return torch.randn(2, 3, 32, 64)


def assert_same(actual, expected, tolerance=1e-3):
    assert (actual - expected).abs().max() <= tolerance * expected.abs().max()


def test_logits_have_the_size_of_any_input_and_repeat(network, images):
    original = images.clone()
    with torch.inference_mode():
        first = network(images)
        assert network(torch.randn(1, 3, 96, 32)).shape == (1, OUTPUTS, 96, 32)
        assert torch.equal(network(images), first)
    assert first.shape == (2, OUTPUTS, 32, 64)
    assert first.dtype == torch.float32
    assert first.isfinite().all()
    assert torch.equal(images, original)


def test_a_prediction_depends_on_neither_batch_nor_layout_nor_gradient_mode(network, images):
    with torch.inference_mode():
        together = network(images)
        assert_same(network(images[1:]), together[1:])
        assert_same(network(images.contiguous(memory_format=torch.channels_last)), together)
    assert_same(network(images), together)


def test_weights_survive_a_safetensors_file(settings, network, images):
    restored = build_network(settings, OUTPUTS).eval()
    with torch.no_grad():
        restored(images)
        weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
        restored.load_state_dict(load(save(weights)))
        assert torch.equal(restored(images), network(images))


def test_only_the_head_depends_on_the_number_of_outputs(settings, pristine):
    with torch.device("meta"):
        single = build_network(settings, 1).state_dict()
    changed = {k for k, v in pristine.state_dict().items() if v.shape != single[k].shape}
    assert changed == {"head.weight", "head.bias"}


def test_state_space_parameters_are_the_networks_own(settings, pristine):
    listed = set(pristine.state_space_parameters())
    assert listed <= set(pristine.parameters())
    if settings.name != "hvmunet":
        assert bool(listed) == settings.s4


def test_gradients_predict_the_change_in_the_output(network, images):
    weights = torch.randn(2, OUTPUTS, 1, 1)
    (network(images) * weights).mean().backward()
    parameters = list(network.parameters())
    slope = sum(p.grad.square().sum() for p in parameters)
    step, values = 2e-4 / slope.sqrt(), []
    with torch.no_grad():
        for move in (step, -2 * step):
            for parameter in parameters:
                parameter += move * parameter.grad
            values.append((network(images).double() * weights).mean())
    assert float((values[0] - values[1]) / (2 * step)) == pytest.approx(float(slope), rel=0.05)


@pytest.mark.parametrize("autocast", [False, True], ids=["float32", "bfloat16"])
def test_a_training_step_reaches_every_parameter(network, images, autocast):
    """DistributedDataParallel stalls on a parameter that gets no gradient."""
    images = images[..., :32] if autocast else images
    with torch.no_grad():
        before = network(images)
    with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
        logits = network.train()(images)
    logits.float().square().mean().backward()
    for name, parameter in network.named_parameters():
        assert parameter.dtype == torch.float32, name
        assert parameter.grad is not None, name
        assert parameter.grad.isfinite().all(), name
    torch.optim.AdamW(network.parameters(), fused=True).step()
    with torch.no_grad():
        after = network.eval()(images)
    assert after.isfinite().all()
    assert not torch.equal(after, before)
