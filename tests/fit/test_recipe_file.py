import subprocess
import sys

import pytest

from segssm.errors import InputError
from segssm.fit.recipe_file import load_recipe, recipe_names, recipe_text
from segssm.inference.card import ModelCard
from segssm.inference.model_file import read_card


@pytest.mark.parametrize("name", recipe_names())
def test_a_shipped_recipe_survives_being_recorded(name, tmp_path):
    recipe = load_recipe(name)
    (tmp_path / "recipe.yaml").write_text(recipe_text(recipe), encoding="utf-8")
    assert load_recipe(tmp_path / "recipe.yaml") == recipe


def test_recipes_splits_and_runs_need_no_torch():
    code = (
        "import sys, segssm.fit.splits, segssm.fit.run_folder, segssm.fit.sources;"
        "from segssm.fit.recipe_file import load_recipe; load_recipe('finetune');"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_paper_recipes_hold_the_papers_settings():
    spleen, tongue = load_recipe("hvmunet-spleen"), load_recipe("s5utis-tongue")
    assert (spleen.preprocessing.size, spleen.preprocessing.scaling) == ((320, 320), "stretch")
    assert (spleen.batch_size, spleen.epochs, spleen.keep) == (8, 250, "lowest_loss")
    assert (spleen.optimiser.rate, spleen.optimiser.no_decay, spleen.average) == (1e-3, (), 0)
    assert (tongue.batch_size, tongue.optimiser.rate, tongue.loss.dice) == (16, 1e-4, 0)
    assert tongue.augmentation.appearance.is_off


def test_overrides_change_one_setting_and_keep_its_neighbours():
    changes = ["optimiser.rate=3e-4", "network.orders=[1,2,3,4]", "classes.6=liver", "name=2024"]
    recipe = load_recipe("dermoscopy", changes)
    assert (recipe.optimiser.rate, recipe.optimiser.clip) == (3e-4, 1)
    assert (recipe.network.orders, recipe.network.layer_scale) == ((1, 2, 3, 4), 0.1)
    assert (recipe.classes, recipe.name) == ({1: "lesion", 6: "liver"}, "2024")


def test_a_whole_table_of_classes_replaces_the_old_one():
    assert load_recipe("dermoscopy", ["classes={6: liver}"]).classes == {6: "liver"}


def test_another_network_starts_from_its_own_defaults():
    network = load_recipe("dermoscopy", ["network.name=unet", "network.s4=true"]).network
    assert (network.name, network.s4) == ("unet", True)


def test_an_empty_section_returns_to_its_defaults():
    assert load_recipe("dermoscopy", ["augmentation={}"]).augmentation.appearance.is_off


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("optimizer.rate=1", "did you mean optimiser"),
        ("optimiser.rte=1", "did you mean optimiser.rate"),
        ("drop_path=0", "did you mean network.drop_path"),
        ("network.order=[1,1,1,1]", "did you mean network.orders"),
        ("data.sources.isic2017.label={}", "did you mean data.sources.*labels"),
        ("augmentation.geometry.rotation=1", "did you mean augmentation.geometry.rotate"),
        ("epochs=0", r"epochs: .*\(got 0\)"),
        ("minutes=.nan", "minutes"),
        ("preprocessing.size=[100,100]", "multiple of 32"),
        ("network.orders=[5,5,5,5]", "order 5 does not fit"),
        ("network.name=resnet", "hvmunet"),
        ("split={val: 0.5, test: 0.5}", "nothing to train on"),
        ("epochs", "NAME=VALUE"),
        ("epochs=[1", "not valid YAML"),
    ],
)
def test_a_bad_setting_is_explained_in_one_line(override, message):
    with pytest.raises(InputError, match=message) as caught:
        load_recipe("dermoscopy", [override])
    assert "\n" not in str(caught.value)


def test_a_file_extends_its_neighbour_in_any_encoding(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: tongue\nepochs: 7\n", encoding="utf-16")
    (tmp_path / "own.yaml").write_text("extends: base.yaml\nname: Zunge ü\n", encoding="utf-8-sig")
    recipe = load_recipe(tmp_path / "own.yaml")
    assert (recipe.epochs, recipe.name, recipe.network.name) == (7, "Zunge ü", "s5utis")


@pytest.mark.parametrize(
    ("text", "message"),
    [("extends: own.yaml", "extends itself"), ("- 1", "not a recipe"), ("extends: x", "neither")],
)
def test_a_bad_file_is_refused(text, message, tmp_path):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_recipe(tmp_path / "own.yaml")


def test_a_parent_fixes_the_network_and_scaling_and_suggests_the_rest():
    parent = ModelCard(
        name="old",
        network={"name": "hvmunet", "orders": (1, 2, 3, 4)},
        classes={1: "lesion"},
        activation="sigmoid",
        preprocessing={"size": (96, 96), "scaling": "stretch"},
    )
    tuned = load_recipe("finetune", parent=parent)
    assert (tuned.preprocessing, tuned.network.orders) == (parent.preprocessing, (1, 2, 3, 4))
    other = load_recipe("s5utis-tongue", parent=parent)
    assert (other.network.name, other.preprocessing.scaling) == ("hvmunet", "stretch")
    assert other.preprocessing.size == (256, 256)


def test_a_closer_look_is_inherited_only_by_recipes_that_crop():
    parent = read_card("colonoscopy")
    assert load_recipe("finetune", parent=parent).preprocessing.zoom == 2
    assert load_recipe("general", parent=parent).preprocessing.zoom == 1
