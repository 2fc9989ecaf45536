import pytest
import torch

from segssm.fit.learner import Learner
from segssm.fit.muon import orthogonalise, suits_muon
from segssm.fit.recipe_file import load_recipe
from segssm.fit.team import Team
from tests.fit.toys import ToyNetwork, same_tensors


@pytest.mark.parametrize("shape", [(3, 8, 40), (3, 40, 8)])
def test_singular_values_come_near_one_and_their_vectors_stay(shape):
    torch.manual_seed(0)
    matrices = torch.randn(shape) * torch.tensor([1e-6, 1, 1e4])[:, None, None]
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    found = left.mT @ orthogonalise(matrices) @ right.mT
    values = found.diagonal(dim1=1, dim2=2)
    assert values.min() > 0.65 and values.max() < 1.25
    torch.testing.assert_close(found, values.diag_embed(), atol=1e-3, rtol=0)


def test_no_gradient_is_no_update():
    assert not orthogonalise(torch.zeros(1, 8, 8)).any()


def test_only_matrices_that_mix_channels_suit_it():
    assert suits_muon(torch.empty(32, 16)) and suits_muon(torch.empty(8, 3, 3, 3))
    for shape in (64,), (3, 3, 64), (64, 1, 5, 5), (4, 64), (256, 1024):
        assert not suits_muon(torch.empty(shape))


def test_it_learns_and_resumes_exactly():
    recipe = load_recipe("general", ["optimiser.muon=true"])
    one, other = (Learner(ToyNetwork(None, 1), recipe, Team(torch.device("cpu"))) for _ in "ab")
    images = torch.randn(4, 3, 16, 16, generator=torch.Generator().manual_seed(0))

    def losses(learner):
        torch.manual_seed(0)
        return [learner.step(images, (images[:, :1] > 0).float(), None, 0.05, n) for n in range(30)]

    first, *_, last = losses(one)
    assert last < first / 2 and "momentum/body.0.weight" in one.tensors()
    other.restore({name: tensor.clone() for name, tensor in one.tensors().items()})
    assert losses(one) == losses(other) and same_tensors(one.tensors(), other.tensors())


@pytest.mark.parametrize("before", [True, False])
def test_a_run_can_resume_with_the_other_optimiser(before):
    recipes = (load_recipe("general", [f"optimiser.muon={muon}"]) for muon in (before, not before))
    one, other = (Learner(ToyNetwork(None, 1), each, Team(torch.device("cpu"))) for each in recipes)
    images, targets = torch.randn(2, 3, 16, 16), torch.ones(2, 1, 16, 16)
    one.step(images, targets, None, 0.01, 0)
    other.restore(one.tensors())
    other.step(images, targets, None, 0.01, 1)
    saved = other.tensors()
    assert ("exp_avg/body.0.weight" in saved) == before != ("momentum/body.0.weight" in saved)
