import numpy as np
import pytest
import safetensors.numpy
import torch

import segssm
from segssm.inference.model_file import card_metadata
from segssm.inference.weights import read_weights
from tests.models import tiny_model

RANDOM = np.random.default_rng(0)
PHOTOS = [
    segssm.Image(RANDOM.integers(256, size=(40 + n, 90, 3), dtype=np.uint8)) for n in range(3)
]
SCAN = segssm.Image(RANDOM.integers(-300, 300, (5, 40, 56), dtype=np.int16), affine=np.eye(4))


@pytest.fixture(scope="module")
def model():
    return tiny_model({2: "kidney", 6: "liver"}, window=(-200, 200))


def test_labels_keep_their_numbers_on_the_images_grid(model):
    mask = model.predict(PHOTOS[0]).mask
    assert mask.shape == (40, 90) and mask.dtype == np.uint8
    assert {2, 6} <= set(np.unique(mask)) <= {0, 2, 6}


def test_batches_give_each_image_its_own_draft(model):
    images = [PHOTOS[0], SCAN, *PHOTOS[1:]]
    for image, draft in zip(images, model.predict_many(images), strict=True):
        assert draft.mask.shape == image.shape
        np.testing.assert_allclose(
            draft.probabilities, model.predict(image).probabilities, atol=1e-5
        )


def test_chosen_slices_leave_the_rest_empty(model):
    part, whole = model.predict(SCAN, slices=[3]), model.predict(SCAN)
    assert part.mask.any((1, 2)).tolist() == [False, False, False, True, False]
    np.testing.assert_allclose(part.probabilities[3], whole.probabilities[3], atol=1e-5)


def test_flip_averaging_commutes_with_mirroring(model):
    pixels = RANDOM.integers(256, size=(64, 64, 3), dtype=np.uint8)
    plain = model.predict(segssm.Image(pixels), flips=True).probabilities
    mirrored = model.predict(segssm.Image(pixels[:, ::-1]), flips=True).probabilities
    np.testing.assert_allclose(plain, mirrored[..., ::-1], atol=1e-5)


def test_the_card_decides_on_flips_unless_the_caller_does():
    model, planes = tiny_model(), RANDOM.integers(256, size=(20, 64, 64, 3), dtype=np.uint8)
    plain = model.predict_planes(planes)
    averaged = np.concatenate([model.predict_planes(each[None], flips=True) for each in planes])
    model.card = model.card.model_copy(update={"flips": True})
    assert np.abs(plain - averaged).max() > 0.01
    np.testing.assert_allclose(model.predict_planes(planes), averaged, atol=1e-5)
    np.testing.assert_allclose(model.predict_planes(planes, flips=False), plain, atol=1e-5)


def test_slices_are_turned_for_the_network_and_back():
    turned = segssm.Image(SCAN.pixels[..., ::-1].swapaxes(1, 2), affine=np.eye(4))
    seen = tiny_model(window=(-200, 200)).predict(turned).probabilities
    found = tiny_model(window=(-200, 200), slice_axes="RP").predict(SCAN).probabilities
    np.testing.assert_allclose(found, seen.swapaxes(2, 3)[..., ::-1], atol=1e-5)


def test_a_model_for_photos_refuses_a_scan():
    with pytest.raises(segssm.InputError, match="trained on photos"):
        tiny_model().predict(SCAN)


@pytest.mark.parametrize(("compress", "tolerance"), [(False, 0), (True, 0.05)])
def test_a_saved_model_predicts_the_same(model, tmp_path, compress, tolerance):
    model.save(tmp_path / "m.safetensors", compress=compress)
    state = torch.get_rng_state()
    loaded = segssm.load_model(tmp_path / "m.safetensors", device="cpu")
    assert loaded.card == model.card and torch.equal(state, torch.get_rng_state())
    difference = loaded.predict(PHOTOS[0]).probabilities - model.predict(PHOTOS[0]).probabilities
    assert np.abs(difference).max() <= tolerance


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda weights, _: weights.pop("head.weight"), "do not fit"),
        (lambda weights, _: weights["head.bias"].fill(np.nan), "not finite"),
        (lambda _, metadata: metadata.update(segssm_format="2"), "newer"),
        (lambda _, meta: meta.update(card='{"colour": 1,' + meta["card"][1:]), "newer"),
        (lambda _, metadata: metadata.update(card="{}"), "card is damaged"),
        (lambda _, metadata: metadata.pop("segssm_format"), "no card"),
    ],
)
def test_a_damaged_file_never_predicts(model, tmp_path, damage, cause):
    model.save(tmp_path / "m.safetensors")
    weights, metadata = read_weights(tmp_path / "m.safetensors"), card_metadata(model.card)
    damage(weights, metadata)
    safetensors.numpy.save_file(weights, tmp_path / "bad.safetensors", metadata)
    with pytest.raises(segssm.InputError, match=cause):
        segssm.load_model(tmp_path / "bad.safetensors")
