from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch

from segssm.fit.batches import Batches, epoch_order
from segssm.fit.recipe_file import load_recipe
from segssm.fit.samples import SampleStore
from tests.fit.toys import entry

EIGHT = np.zeros(8, int)


@pytest.fixture
def store():
    """One sample: an L, which no flip or turn maps to itself, bright on grey."""
    label = np.zeros((64, 64), np.uint8)
    label[12:44, 14:26] = label[32:44, 14:38] = 6
    picture = np.where(label, 220, 60)
    with closing(SampleStore((64, 64))) as store:
        store.append(
            np.stack([picture, picture, picture, label, (label > 0) * 255])[None].astype("u1")
        )
        yield store


def batches(store, *overrides, recipe="general"):
    fitting = ["classes={6: liver}", "preprocessing.size=[64,64]", "augmentation={}"]
    settings = load_recipe(recipe, [*fitting, *overrides])
    return Batches(store, settings, torch.device("cpu"))


@pytest.mark.parametrize(
    "change", ["flip_left_right", "flip_up_down", "quarter_turn", "rotate", "zoom", "crop"]
)
def test_a_mask_moves_with_its_picture(store, change):
    source = batches(store, f"augmentation.geometry.{change}=1")
    images, targets = source.augmented(EIGHT, 0, 0)
    bright, drawn = images[:, :1] > (140 - 123.675) / 58.395, targets > 0.5
    assert (bright != drawn).float().mean() < 0.002
    assert (drawn != (source.plain(EIGHT)[1] > 0.5)).float().mean() > 0.05


def test_a_crop_enlarges_the_target_and_keeps_it_whole(store):
    source = batches(store, "augmentation.geometry={crop: 1, crop_context: [1.2, 1.5], aspect: 1}")
    targets = source.augmented(EIGHT, 0, 0)[1]
    assert (targets.sum((1, 2, 3)) > 1.7 * source.plain(EIGHT)[1][0].sum()).all()
    assert not targets[..., [0, -1], :].any() and not targets[..., [0, -1]].any()


@pytest.mark.parametrize("masks", ["soft", "nearest"])
@pytest.mark.parametrize("crop", [0, 1])
def test_samples_kept_in_more_detail_come_at_the_networks_size(store, masks, crop):
    detail = "preprocessing={size: [32, 32], zoom: 2}"
    source = batches(store, detail, f"data.masks={masks}", f"augmentation.geometry.crop={crop}")
    for images, targets in source.augmented(EIGHT, 0, 0), source.plain(EIGHT):
        assert images.shape == (8, 3, 32, 32) and targets.shape == (8, 1, 32, 32)
        bright = images[:, :1] > (140 - 123.675) / 58.395
        assert (bright != (targets > 0.5)).float().mean() < 0.02 < targets.mean()


def test_a_backdrop_replaces_the_surroundings_and_never_the_target(store):
    source = batches(store, "augmentation.appearance.backdrop=1")
    (images, targets), (plain, truth) = source.augmented(EIGHT, 0, 0), source.plain(EIGHT)
    changed = (images - plain).abs().amax(1, keepdim=True) > 0.01
    assert torch.equal(targets, truth) and not changed[truth > 0].any()
    assert changed[..., -1, -1].all()


@pytest.mark.parametrize("change", ["colour", "lighting", "vignette", "borders", "blur", "noise"])
def test_appearance_changes_the_picture_within_range_and_not_the_target(store, change):
    source = batches(store, f"augmentation.appearance.{change}=1")
    (images, targets), (plain, truth) = source.augmented(EIGHT, 0, 0), source.plain(EIGHT)
    assert 1e-3 < (images - plain).abs().mean() < 1
    assert images.min() > -2.12 and images.max() < 2.65
    assert (targets != truth).float().mean() < 0.002


def test_scans_stay_grey(store):
    recipe = load_recipe("ct-spleen", ["preprocessing.scaling=stretch"])
    images, _ = Batches(store, recipe, torch.device("cpu")).augmented(np.zeros(32, int), 0, 0)
    torch.testing.assert_close(images[:, 0], images[:, 2], atol=0.01, rtol=0)


def test_labels_are_never_blended_into_other_labels(store):
    changes = ["classes={3: kidney, 6: liver}", "augmentation.geometry={rotate: 1, zoom: 1}"]
    targets = batches(store, *changes).augmented(EIGHT, 0, 0)[1]
    assert not targets[:, 0].any() and set(targets[:, 1].unique().tolist()) == {0, 1}


def test_the_paper_stretches_before_it_rotates(store):
    images, _ = batches(store, "augmentation.geometry.rotate=1", recipe="hvmunet").augmented(
        EIGHT, 0, 0
    )
    assert images.median() == 0 and images.max() == pytest.approx(255)


def test_a_sample_is_changed_alike_however_the_batch_is_shared_out(store):
    recipe = load_recipe("dermoscopy", ["augmentation.appearance.noise=0"])
    source = Batches(store, recipe, torch.device("cpu"))
    whole, half = source.augmented(EIGHT, 3, 16)[0], source.augmented(EIGHT[:4], 3, 20)[0]
    torch.testing.assert_close(whole[4:], half, atol=1e-4, rtol=0)
    assert not torch.allclose(whole, source.augmented(EIGHT, 4, 16)[0])


def test_an_epoch_shows_every_sample_in_whole_batches():
    entries, recipe = [entry(number) for number in range(21)], load_recipe("hvmunet")
    order = epoch_order(entries, recipe, 0)
    assert len(order) == 24 and sorted(order[:21]) == list(range(21))
    assert (order != epoch_order(entries, recipe, 1)).any()


@pytest.mark.parametrize(("share", "empty"), [(0, 0), (0.5, 8), (1, 16)])
def test_empty_slices_are_thinned_but_empty_photos_are_not(share, empty):
    scan = entry(0)
    summary = replace(scan.summary, is_volume=True, occupied=np.arange(23) < 7)
    entries = [replace(scan, summary=summary, samples=range(23)), entry(23, labels=())]
    order = epoch_order(entries, load_recipe("hvmunet", [f"data.empty_slices={share}"]), 0)
    assert {*range(7), 23} <= set(order) and len(set(order)) == 8 + empty
