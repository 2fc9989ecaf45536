import numpy as np
import PIL.Image
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from segssm.inference.assist.prompts import Click
from tests.plugin.assist.helpers import ONE, OTHER, markers, settle, tap
from tests.plugin.samples import make_study
from tests.plugin.user import LEFT, PLAIN
from tests.sams import blots, dice, disc


def test_each_click_is_one_undo_step_with_its_marker(assisted):
    user = assisted
    tap(user, (50, 45))
    settle(user)
    first = user.mask.copy()
    assert dice(first, ONE) > 0.95
    tap(user, (70, 120))
    settle(user)
    assert dice(user.mask, ONE | OTHER) > 0.95 and (user.mask[ONE] == first[ONE]).all()
    marker = markers(user)[Click(70, 120)]
    assert marker.isVisible()
    assert (marker.geometry().center() - user.on_canvas((70, 120))).manhattanLength() <= 2

    user.key("Ctrl+Z")
    assert (user.mask == first).all() and list(markers(user)) == [Click(50, 45)]
    user.key("Ctrl+Z")
    assert not user.mask.any() and not markers(user)
    user.key("Ctrl+Y")
    user.wait_until_saved()
    assert (user.study.masks.load(1) == first).all() and user.study.case(1).status == "edited"


@pytest.mark.parametrize(
    "how",
    [
        (Qt.MouseButton.RightButton, PLAIN),
        (LEFT, Qt.KeyboardModifier.AltModifier),
        (LEFT, Qt.KeyboardModifier.ShiftModifier),
    ],
    ids=["right", "alt", "shift"],
)
def test_a_click_can_exclude(assisted, how):
    assisted.document.edit((ONE | OTHER).astype(np.uint8))
    tap(assisted, (70, 120), *how)
    settle(assisted)
    assert (assisted.mask == ONE).all() and list(markers(assisted)) == [Click(70, 120, False)]


def test_a_box_draws_the_chosen_class_round_hand_edits(assisted):
    user = assisted
    user.key("B")
    user.stroke((50, 35), (50, 45))
    painted = user.mask == 1
    user.key("2")
    user.click("Assist")
    user.stroke((76, 71), (50, 50), (24, 19))
    settle(user)
    assert ((user.mask == 1) == painted).all() and dice(user.mask, ONE) > 0.95
    assert user.view.label == 2 and not markers(user)


@pytest.mark.parametrize("reopened", [False, True])
def test_a_click_leaves_what_was_painted_by_hand(user, sam, photos, reopened):
    user.open(study := make_study(photos))
    user.stroke((50, 62), (50, 76))
    painted = user.mask == 1
    if reopened:
        user.reset()
        user.open(study)
    user.key("W")
    tap(user, (50, 45))
    settle(user)
    assert dice(user.mask, ONE | painted) > 0.95
    tap(user, (50, 40), Qt.MouseButton.RightButton)
    user.stroke((24, 19), (50, 50), (76, 71))
    settle(user)
    assert user.mask[painted].all() and (painted & ~ONE).any()


def test_a_rough_answer_and_its_refinement_are_one_undo_step(user, sam, tmp_path):
    target = disc((900, 1200), 600, 300, 20)
    PIL.Image.fromarray(blots(target)).save(tmp_path / "mole.png")
    user.open(tmp_path / "mole.png")
    user.key("W")
    tap(user, (600, 300))
    settle(user)
    assert len(sam.seen) == 2 and dice(user.mask, target) > 0.97
    user.key("Ctrl+Z")
    assert not user.mask.any() and not user.document.can_undo


def test_space_moves_the_image_and_the_markers_with_it(assisted):
    user = assisted
    tap(user, (50, 45))
    settle(user)
    before, version = user.on_canvas((50, 45)), user.document.version
    user.key("Space", action=QTest.keyPress)
    user.stroke((70, 120), (70, 110), (70, 100))
    user.key("Space", action=QTest.keyRelease)
    settle(user)
    marker, after = markers(user)[Click(50, 45)], user.on_canvas((50, 45))
    assert after != before and (marker.geometry().center() - after).manhattanLength() <= 2
    assert user.document.version == version and user.view.tool == "pick"
