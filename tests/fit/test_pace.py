import pytest

from segssm.fit.pace import BOLD_RATES
from segssm.fit.recipe import GENTLE_RATE
from segssm.fit.recipe_file import load_recipe
from tests.improve.studies import save_red_finder


@pytest.mark.filterwarnings("ignore::segssm.errors.InputWarning")
@pytest.mark.parametrize(
    ("above", "settings", "rate"),
    [
        (140, [], GENTLE_RATE),
        (140, ["classes.1=spot"], GENTLE_RATE),
        (300, [], BOLD_RATES["hvmunet"]),
        (300, ["optimiser.rate=0.003"], 0.003),
    ],
    ids=["skilled", "skilled under another name", "unskilled", "chosen"],
)
def test_the_rate_follows_the_parents_skill(discs, toy_train, tmp_path, above, settings, rate):
    parent = save_red_finder(tmp_path / "parent.safetensors", above=above)
    toy_train(discs, *settings, recipe="finetune", init=parent)
    assert load_recipe(tmp_path / "run" / "recipe.yaml").optimiser.rate == rate
