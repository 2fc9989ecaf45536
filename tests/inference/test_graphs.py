import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from segssm.fit.learner import Learner
from segssm.fit.losses import boundary_inputs
from segssm.fit.recipe import Recipe
from segssm.fit.team import Team
from segssm.inference.graphs import Graphs
from segssm.inference.model import Model
from segssm.networks.build import build_network
from tests.inference.pretend_cuda import pretend_cuda
from tests.models import tiny_model


@pytest.fixture(autouse=True)
def _cuda(monkeypatch):
    torch.manual_seed(0)
    pretend_cuda(monkeypatch)


def replays(graphs):
    return [recording.graph.replays for recording in graphs.recordings.values()]


def test_each_call_takes_effect_once_and_each_size_has_its_recording():
    graphs, count = Graphs(), torch.zeros(1)
    for call, size in enumerate([2, 2, 3, 2, 3, 2, 3, 5], 1):
        x = torch.randn(size)
        assert torch.equal(graphs.run(lambda x: x + count.add_(1), x), x + call)
    assert replays(graphs) == [3, 2]


@torch.no_grad()
def test_weights_may_change_in_place_or_be_replaced():
    graphs, layer = Graphs(), torch.nn.Linear(3, 3)
    for assign in (False, False, False, True, False, False):
        layer.load_state_dict(torch.nn.Linear(3, 3).state_dict(), assign=assign)
        x = torch.randn(2, 3)
        assert torch.equal(graphs.run(layer, x, watch=layer), layer(x))
    assert replays(graphs) == [2]


def test_work_that_cannot_be_recorded_runs_eagerly_after_one_warning():
    graphs = Graphs()
    with pytest.warns(UserWarning, match="without CUDA graphs: .* capturing$") as caught:
        found = [graphs.run(lambda x: x * x.item(), torch.tensor(n)) for n in range(4)]
    assert found == [0, 1, 4, 9]
    assert len(caught) == 1


def test_other_threads_and_autocast_run_eagerly():
    graphs, x = Graphs(), torch.eye(2)
    for _ in range(2):
        first = graphs.run(torch.mm, x, x)
    with ThreadPoolExecutor(1) as pool:
        assert torch.equal(pool.submit(graphs.run, torch.mm, x, 2 * x).result(), 2 * x)
    with torch.autocast("cpu"):
        assert graphs.run(torch.mm, x, 3 * x).dtype == torch.bfloat16
    assert torch.equal(first, x)


def test_they_can_be_switched_off(monkeypatch):
    monkeypatch.setenv("SEGSSM_CUDA_GRAPHS", "0")
    graphs = Graphs()
    assert [graphs.run(torch.neg, torch.tensor(n)) for n in range(3)] == [0, -1, -2]
    assert not graphs.recordings


def test_replayed_predictions_equal_eager_ones():
    model = tiny_model(size=(32, 32))
    eager = Model(model.card, model.network)
    eager.graphs.enabled = False
    for planes in np.random.default_rng(0).integers(0, 256, (4, 1, 32, 32, 3), np.uint8):
        found, wanted = (each.predict_planes(planes, flips=True) for each in (model, eager))
        np.testing.assert_allclose(found, wanted, atol=1e-6)
    assert replays(model.graphs) == [3]


@pytest.mark.parametrize(
    "network",
    [
        {"name": "hvmunet", "orders": [1, 1, 1, 1], "order_mixer": "linear", "layer_scale": 0.1},
        {"name": "s5utis", "decoder": "ham", "s4_resolution": [64, 64], "s4_bandlimit": 0.2},
    ],
    ids=["hvmunet", "s5utis"],
)
def test_replayed_training_equals_eager_training(network):
    recipe = Recipe.model_validate({"network": network, "optimiser": {"clip": 1}})
    start = build_network(recipe.network, 2)
    replayed, eager = (
        Learner(copy.deepcopy(start), recipe, Team(torch.device("cpu"))) for _ in range(2)
    )
    eager.graphs.enabled = False
    for step in range(3):
        images, targets = torch.randn(2, 3, 32, 32), torch.rand(2, 1, 32, 32).round()
        losses = []
        for learner in (replayed, eager):
            torch.manual_seed(step)
            losses.append(learner.step(images, targets, boundary_inputs(targets, step), 1e-3, step))
        torch.testing.assert_close(*losses)
    torch.testing.assert_close(replayed.network.state_dict(), eager.network.state_dict())
    assert replays(replayed.graphs) == [2]
