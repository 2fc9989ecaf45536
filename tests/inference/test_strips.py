"""Strips save memory, and must leave no seam."""

import numpy as np
import PIL.Image
import pytest

from segssm import Assist, Draft, Image
from segssm.inference import strips
from segssm.inference.preprocessing import Preprocessing, resize_plane
from tests.sams import ColourSam, blots, disc

SHAPE = (301, 413)
TARGET = disc(SHAPE, 140, 200, 110)


@pytest.mark.parametrize("size", [(32, 64), (512, 512)])
def test_a_photo_is_resized_as_in_one_piece(size, monkeypatch):
    monkeypatch.setattr(strips, "_PIXELS", 3000)
    photo = np.random.default_rng(0).integers(0, 256, (*SHAPE, 3), np.uint8)
    whole = PIL.Image.fromarray(photo).resize(size[::-1], PIL.Image.Resampling.BILINEAR)
    assert np.array_equal(resize_plane(photo, Preprocessing(size=size)), whole)


def test_drafts_clicks_and_boxes_do_not_depend_on_the_strips(monkeypatch):
    def masks():
        chances = np.where(disc((64, 64), 30, 24, 14), 0.9, 0.03).astype(np.float32)
        draft = Draft(chances[None], (1,), SHAPE)
        by_hand = np.where(disc(SHAPE, 140, 270, 25), 2, draft.mask)
        session = Assist(ColourSam()).start(Image(blots(TARGET)), draft, mask=by_hand)
        return np.stack([draft.mask, session.click(140, 270), session.box(20, 80, 200, 320)])

    whole = masks()
    monkeypatch.setattr(strips, "_PIXELS", 3000)
    assert (whole[1][disc(SHAPE, 140, 270, 25)] == 1).all()
    # Ties in rounding may fall either way. A seam would be hundreds of pixels long.
    assert np.count_nonzero(masks() != whole) < 10
