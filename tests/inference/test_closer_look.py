import numpy as np
import pytest
import torch

import segssm
from segssm.inference.closer_look import look_twice, rescale
from tests.models import tiny_model


@pytest.fixture(scope="module")
def model():
    return tiny_model(size=(32, 64), zoom=3, window=(-200, 200))


def discs(*places):
    rows, columns = np.mgrid[:96, :192]
    inside = [np.hypot(rows - row, columns - column) < radius for row, column, radius in places]
    return torch.from_numpy(np.stack(inside)[:, None]).float()


@pytest.mark.parametrize("place", [(40, 70, 6), (3, 188, 8), (92, 2, 8)])
def test_a_small_target_is_outlined_more_finely_and_in_its_place(model, place):
    picture = discs(place)
    once = rescale(rescale(picture, (32, 64)), (96, 192))
    twice = look_twice(lambda seen: seen, picture, model.card)
    assert (twice - picture).abs().sum() < 0.5 * (once - picture).abs().sum()


def test_only_small_finds_get_a_second_look(model):
    batches = []

    def look(seen):
        batches.append(seen.shape)
        return seen

    pictures = discs((0, 0, 0), (48, 96, 40), (20, 150, 7))
    found = look_twice(look, pictures, model.card)
    assert batches == [(3, 1, 32, 64), (1, 1, 32, 64)]
    assert not found[0].any() and torch.equal(found[2] > 0.5, pictures[2] > 0.5)


def test_photos_and_scans_get_drafts_on_their_own_grids(model):
    random = np.random.default_rng(0)
    photo = segssm.Image(random.integers(256, size=(50, 70, 3), dtype=np.uint8))
    scan = segssm.Image(random.integers(-300, 300, (3, 40, 56), dtype=np.int16), affine=np.eye(4))
    for image, draft in zip([photo, scan], model.predict_many([photo, scan]), strict=True):
        assert draft.probabilities.shape[-2:] == (96, 192) and draft.mask.shape == image.shape
        np.testing.assert_allclose(
            draft.probabilities, model.predict(image).probabilities, atol=1e-4
        )
