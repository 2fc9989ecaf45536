import pytest
import torch

from segssm.errors import InputError
from segssm.fit.heritage import inherit_weights
from segssm.fit.recipe_file import load_recipe
from segssm.inference.card import ModelCard
from segssm.inference.model import Model
from segssm.inference.model_file import read_card
from segssm.networks.build import build_network
from tests.fit.toys import ToyNetwork, write_dataset


def model(classes, activation="softmax", build=ToyNetwork, **network):
    network = {"name": "s5utis", **network}
    card = ModelCard(
        name="old", network=network, classes=classes, activation=activation, preprocessing={}
    )
    return Model(card, build(card.network, card.outputs).eval())


def odds(model, images, name):
    """A class's logit against the background's."""
    logits = model.network(images)
    row = 1 + [model.card.classes[label] for label in model.card.labels].index(name)
    return logits[:, 0] if logits.shape[1] == 1 else logits[:, row] - logits[:, 0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (({1: "spleen"}, "sigmoid"), ({2: "liver", 5: "spleen"},)),
        (({1: "liver", 2: "spleen"},), ({1: "spleen"}, "sigmoid")),
        (({1: "liver", 2: "spleen"},), ({1: "spleen", 2: "kidney", 3: "liver"},)),
    ],
)
def test_a_class_keeps_what_it_learnt_under_any_number(old, new):
    parent, child, images = model(*old), model(*new), torch.randn(1, 3, 8, 8)
    inherit_weights(child.network, child.card, parent)
    torch.testing.assert_close(odds(child, images, "spleen"), odds(parent, images, "spleen"))


def test_s5utis_takes_new_classes_and_a_new_resolution_but_no_new_decoder():
    parent = model({1: "tongue"}, build=build_network)
    child = model({1: "tongue", 2: "lip"}, build=build_network, s4_resolution=(64, 64))
    inherit_weights(child.network, child.card, parent)
    images = torch.randn(1, 3, 64, 64)
    with torch.no_grad():
        torch.testing.assert_close(odds(child, images, "tongue"), odds(parent, images, "tongue"))
    other = model({1: "tongue"}, build=build_network, decoder="ham")
    with pytest.raises(InputError, match="do not fit"):
        inherit_weights(other.network, other.card, parent)


def test_a_parents_cleanup_stays_only_where_the_new_masks_allow(discs, toy_train, tmp_path):
    toy_train(discs, recipe="dermoscopy")
    pairs = write_dataset(tmp_path / "pairs", 5, labels=(1, 1), first=100, group_size=1)
    toy_train(pairs, recipe="finetune", init=tmp_path / "run" / "model.safetensors", out="tuned")
    cleanup = read_card(tmp_path / "tuned" / "model.safetensors").cleanup
    assert (cleanup.keep_largest, cleanup.fill_holes) == (False, True)


@pytest.mark.parametrize(("classes", "flips"), [([], True), (["classes={1: tongue}"], False)])
def test_flips_pass_to_a_model_of_the_same_target_which_then_trains_on_them(
    discs, toy_train, tmp_path, classes, flips
):
    toy_train(discs, recipe="colonoscopy")
    more = write_dataset(tmp_path / "more", 5, first=100, group_size=1)
    parent = tmp_path / "run" / "model.safetensors"
    toy_train(more, *classes, recipe="finetune", init=parent, out="tuned")
    assert read_card(tmp_path / "tuned" / "model.safetensors").flips == flips
    geometry = load_recipe(tmp_path / "tuned" / "recipe.yaml").augmentation.geometry
    assert geometry.flip_left_right == geometry.flip_up_down == flips / 2
