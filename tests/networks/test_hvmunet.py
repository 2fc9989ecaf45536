"""Parity with what the authors' code returns for the reference checkpoint."""

from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from segssm.networks.hvmunet.checkpoint import convert_state, our_name
from segssm.networks.hvmunet.network import HVmunet
from segssm.networks.hvmunet.settings import HVmunetSettings
from tests.reference.hvmunet_checkpoint import state_dict

with np.load(Path(__file__).parents[1] / "reference" / "hvmunet_outputs.npz") as arrays:
    EXPECTED = {name: torch.from_numpy(values).float() for name, values in arrays.items()}


@pytest.fixture(scope="module")
def network():
    network = HVmunet(HVmunetSettings(), 1).eval()
    network.load_state_dict(convert_state(state_dict()))
    return network


def test_parameter_count(network):
    assert sum(parameter.numel() for parameter in network.parameters()) == 8_569_231


@torch.no_grad()
def test_probabilities(network):
    probability = network(EXPECTED["image"][None]).sigmoid()[0, 0]
    assert (probability - EXPECTED["probability"]).abs().max() < 1e-4


@pytest.mark.parametrize("name", [key[6:] for key in EXPECTED if key.startswith("input/")])
@torch.no_grad()
def test_modules(network, name):
    module = network.get_submodule(our_name(f"{name}.").rstrip("."))
    x = EXPECTED[f"input/{name}"].permute(1, 2, 0)[None]
    if "." in name:
        found = module(x).permute(0, 3, 1, 2)
    else:  # The authors' stages end before their norm.
        found = module.conv(module.blocks(x).permute(0, 3, 1, 2))
    torch.testing.assert_close(found[0], EXPECTED[f"output/{name}"], atol=1e-4, rtol=1e-4)


def test_loss_and_gradients(network, request):
    # Two inputs of the third max pool differ by one rounding step, so which of them gets the
    # gradient depends on the CPU. This breaks the tie as the authors' run did: to the first.
    order = torch.tensor([[0.0, 1], [2, 3]]).repeat(12, 16)
    hook = network.encoder[2].register_forward_hook(lambda _, __, output: output - 3e-6 * order)
    request.addfinalizer(hook.remove)
    probability, mask = network(EXPECTED["image"][None]).sigmoid()[0, 0], EXPECTED["mask"]
    dice = (2 * (probability * mask).sum() + 1) / (probability.sum() + mask.sum() + 1)
    loss = F.binary_cross_entropy(probability, mask) + 1 - dice
    assert loss.item() == pytest.approx(EXPECTED["loss"].item(), abs=1e-5)
    loss.backward()
    gradients = {key[5:]: value for key, value in EXPECTED.items() if key.startswith("grad/")}
    for name, expected in convert_state(gradients).items():
        error = (network.get_parameter(name).grad - expected).abs().max()
        assert error < 1e-3 * expected.abs().max(), name


def test_drop_path_rises_over_the_encoder_and_is_mirrored(network):
    def sevenths(stages):
        return [round(b.drop_path.rate / 0.4 * 7) for stage in stages for b in stage.blocks]

    assert sevenths(network.encoder) == [0, 1, 2, 3, 4, 5, 6, 7]
    assert sevenths(network.decoder) == [6, 6, 4, 5, 2, 3, 0, 1]


def test_an_order_too_high_for_its_width_is_refused():
    with pytest.raises(ValueError, match="order 5 does not fit width 16"):
        HVmunetSettings(orders=(5, 5, 5, 5))
