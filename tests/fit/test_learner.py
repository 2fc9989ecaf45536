import pytest
import torch

from segssm.fit.learner import Learner
from segssm.fit.losses import boundary_inputs
from segssm.fit.recipe_file import load_recipe
from segssm.fit.team import Team
from segssm.networks.build import build_network
from tests.fit.toys import ToyNetwork

ALONE = Team(torch.device("cpu"))

ABLATIONS = [
    ("hvmunet", ["network.orders=[1,2,3,4]"]),
    ("hvmunet", ["network.orders=[4,4,4,4]", "network.order_mixer=linear"]),
    ("hvmunet", ["network.gate_mixer=fourier"]),
    ("hvmunet", ["network.gate_mixer=fourier", "network.order_mixer=linear"]),
    ("hvmunet", ["network.block=vss"]),
    ("s5utis-tongue", ["network.name=unet"]),
    ("s5utis-tongue", ["network.name=unet", "network.s4=true"]),
    ("s5utis-tongue", ["network.s4=false", "network.decoder=ham"]),
    ("s5utis-tongue", ["network.decoder=ham"]),
    ("s5utis-tongue", ["network.s4=false"]),
    ("s5utis-tongue", ["loss.boundary=true", "network.s4_mix=false"]),
    ("s5utis-tongue", ["network.s4_resolution=[64,64]", "network.s4_bandlimit=0.2"]),
]


def batch():
    torch.manual_seed(0)
    targets = torch.zeros(2, 1, 32, 32)
    targets[..., 8:20, 10:24] = 1
    return torch.randn(2, 3, 32, 32) + 2 * targets, targets


@pytest.mark.parametrize(("name", "overrides"), ABLATIONS, ids=[" ".join(o) for _, o in ABLATIONS])
def test_every_ablation_is_a_setting_that_trains(name, overrides):
    recipe = load_recipe(name, overrides)
    images, targets = batch()
    boundary = boundary_inputs(targets, 0) if recipe.loss.boundary else None
    network = build_network(recipe.network, 1 if recipe.activation == "sigmoid" else 2)
    learner = Learner(network, recipe, ALONE)
    torch.manual_seed(1)
    before = learner.step(images, targets, boundary, 1e-5, 0)
    torch.manual_seed(1)
    with torch.no_grad():
        assert learner.loss(images, targets, boundary) < before


def test_the_average_follows_weights_and_statistics():
    learner = Learner(ToyNetwork(None, 1), load_recipe("general", ["average=0.75"]), ALONE)
    old = {name: tensor.clone() for name, tensor in learner.result.state_dict().items()}
    learner.step(*batch(), None, 0.1, 1000)
    new, average = learner.network.state_dict(), learner.result.state_dict()
    for name in ("head.weight", "body.1.running_mean"):
        assert not torch.equal(old[name], new[name])
        torch.testing.assert_close(average[name], 0.75 * old[name] + 0.25 * new[name])


def test_gradients_are_clipped_and_vectors_escape_decay():
    recipe = load_recipe("general", ["optimiser={clip: 1.0e-12, weight_decay: 0.5}"])
    learner = Learner(ToyNetwork(None, 1), recipe, ALONE)
    convolution = learner.network.body[0]
    weight, bias = convolution.weight.detach().clone(), convolution.bias.detach().clone()
    learner.step(*batch(), None, 0.1, 0)
    torch.testing.assert_close(convolution.weight, 0.95 * weight, atol=1e-4, rtol=0)
    torch.testing.assert_close(convolution.bias, bias, atol=1e-4, rtol=0)
