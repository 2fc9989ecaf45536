import numpy as np
import pytest

from segssm.inference.assist.mistake import Mistake
from segssm.inference.assist.prompts import Click
from segssm.inference.assist.scene import Scene
from tests.sams import disc

SHAPE = (200, 256)
MASK = disc(SHAPE, 100, 60, 40)


def mistake(click, mask=MASK, clicks=()):
    return Mistake(Scene(None, None, mask, clicks=clicks), click)


@pytest.mark.parametrize(
    ("found", "half_width"),
    [
        (mistake(Click(100, 110)), 11),
        (mistake(Click(100, 90, False)), 10),
        (mistake(Click(100, 110), clicks=[Click(100, 118, False)]), 4),
        (mistake(Click(100, 110), clicks=[Click(100, 118)]), 11),
        (mistake(Click(7, 30, False), np.ones(SHAPE, bool)), 8),
    ],
    ids=["outside", "inside", "a contrary click", "a like click", "a corner of a full mask"],
)
def test_a_mistake_ends_at_the_nearest_thing_that_is_right(found, half_width):
    assert found.half_width == pytest.approx(half_width)


@pytest.mark.parametrize(
    ("click", "end"), [(Click(100, 110), (100, 120)), (Click(100, 90, False), (100, 80))]
)
def test_its_far_side_lies_away_from_the_outline(click, end):
    assert np.abs(np.subtract(mistake(click).across(10), end)).max() <= 4


def test_a_distant_click_is_about_something_new_and_owes_nothing_to_earlier_ones():
    earlier = [Click(100, 60)]
    near, far = (mistake(Click(100, column), clicks=earlier) for column in (110, 240))
    assert (near.subject == MASK).all() and near.earlier == earlier
    assert not far.subject.any() and not far.earlier
