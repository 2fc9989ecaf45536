"""What becomes of the judge's verdict, with verdicts that are made to order."""

import numpy as np
import pytest

from segssm.inference.assist.clicking import after_click
from segssm.inference.assist.picture import GRID, Picture
from segssm.inference.assist.prompts import Click
from segssm.inference.assist.scene import Scene
from tests.sams import ColourSam, blots, disc

SHAPE = (GRID, GRID)
DRAFT, CORE = disc(SHAPE, 128, 128, 80), disc(SHAPE, 128, 128, 12)


def left_after(click, odds, earlier=()):
    scene = Scene(ColourSam(), Picture(blots(CORE)).whole, DRAFT, clicks=earlier)
    return DRAFT & ~after_click(scene, click, lambda _: odds).where


def test_a_small_target_survives_the_removal_of_a_huge_draft_but_a_doubtful_crumb_does_not():
    crumb = disc(SHAPE, 128, 180, 6)
    left = left_after(Click(80, 128, False), np.select([CORE, crumb], [-4.0, -0.8], 4))
    assert left[CORE].mean() > 0.9 and not left[crumb].any()


@pytest.mark.parametrize("earlier, share", [(0, 0.5), (3, 0.99)])
def test_a_late_click_at_the_edge_cannot_take_half_of_the_target(earlier, share):
    clicks = [Click(220, 120 + 5 * n, False) for n in range(earlier)]
    left = left_after(Click(52, 128, False), np.where(np.indices(SHAPE)[0] < 128, 4.0, -4), clicks)
    assert not left[52, 128] and left.sum() / DRAFT.sum() == pytest.approx(share, abs=0.01)


def test_a_late_click_may_still_take_a_long_thin_rim():
    clicks = [Click(220, 120 + 5 * n, False) for n in range(3)]
    inner = disc(SHAPE, 128, 128, 72)
    left = left_after(Click(52, 128, False), np.where(inner, -4.0, 4), clicks)
    assert np.count_nonzero(left != inner) < 0.01 * inner.sum()
