import pytest
import torch

from segssm.fit.recipe_file import load_recipe
from segssm.fit.schedule import learning_rate


def test_the_paper_schedule_is_torchs_cosine_and_rises_again():
    recipe = load_recipe("hvmunet-isic2017")
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=1e-3)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 50, 1e-5)
    for epoch in range(250):
        expected = scheduler.get_last_lr()[0]
        assert learning_rate(recipe, epoch / 250, epoch) == pytest.approx(expected)
        optimiser.step()
        scheduler.step()


def test_our_schedule_warms_up_and_ends_with_the_run():
    recipe = load_recipe("general", ["optimiser.rate=0.01", "schedule.warm_up=0.1"])
    rates = [learning_rate(recipe, progress, 0) for progress in (0, 0.05, 0.1, 0.55, 1)]
    assert rates == pytest.approx([1e-4, 0.005, 0.01, 0.005005, 1e-5])
