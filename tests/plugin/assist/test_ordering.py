"""What goes first, and what becomes of an answer that comes late."""

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from napari_segssm.assist.assister import LEFT_BEHIND, OVERTAKEN
from napari_segssm.panels.measurements import Measurements
from tests.plugin.assist.helpers import ONE, OTHER, markers, settle, tap
from tests.plugin.samples import make_study
from tests.sams import dice


def test_a_click_is_worked_out_while_the_button_is_down_and_lands_on_release(assisted, sam):
    user = assisted
    user.mouse(QTest.mousePress, (50, 45))
    user.pump(0.5)
    assert not user.mask.any()
    sam.hold()
    user.mouse(QTest.mouseRelease, (50, 45))
    settle(user)
    assert dice(user.mask, ONE) > 0.95 and not sam.busy.is_set()


def test_an_edit_while_the_button_is_down_is_not_overwritten(assisted):
    user = assisted
    user.mouse(QTest.mousePress, (50, 45))
    user.pump(0.5)
    user.document.edit(OTHER * np.uint8(2))
    user.mouse(QTest.mouseRelease, (50, 45))
    settle(user)
    assert dice(user.mask == 1, ONE) > 0.95 and ((user.mask == 2) == OTHER).all()


def test_this_image_and_the_next_are_embedded_ahead(assisted, sam):
    assert [each[0, 0, 0] for each in sam.seen] == [226, 227]


def test_early_clicks_wait_and_undo_takes_back_the_last(assisted, sam):
    user = assisted
    sam.hold()
    for point in ((50, 45), (70, 120), (5, 5)):
        tap(user, point)
    user.wait(user.workbench.messages.doing.isVisible)
    user.key("Ctrl+Z", "A")
    assert len(markers(user)) == 2 and "not answered yet" in user.message
    sam.free.set()
    settle(user)
    assert user.name == "case1" and dice(user.mask, ONE | OTHER) > 0.95


def test_a_draft_goes_first_and_an_early_click_corrects_it(
    user, sam, photos, photo_model, slow_model
):
    user.workbench.open_paths([make_study(photos, model=photo_model)])
    user.wait(lambda: user.document)
    user.key("W")
    tap(user, (50, 45), Qt.MouseButton.RightButton)
    tap(user, (70, 120))
    user.pump(0.2)
    assert not sam.busy.is_set()
    slow_model.set()
    settle(user)
    assert user.document.origin.model and (user.mask[50, 45], user.mask[70, 120]) == (0, 1)


@pytest.mark.parametrize("move_on", [False, True])
def test_a_draft_gives_way_to_a_click_until_somebody_waits_for_it(
    assisted, sam, photo_model, move_on
):
    user = assisted
    user.document.edit(OTHER.astype(np.uint8))
    user.session.choose_model(photo_model)
    user.wait(lambda: all(each.draft for each in user.session.documents()))
    settle(user)
    following = user.session.documents()[1]
    sam.hold(stubborn=True)
    tap(user, (50, 45))
    user.wait(sam.busy.is_set)
    following.draft = None
    user.session.drafter.poke()
    user.pump(0.5)
    assert not following.draft
    if move_on:
        user.key("N")
    else:
        sam.free.set()
        user.wait(lambda: user.mask[50, 45])
    user.wait(lambda: following.draft)


def test_an_outline_that_a_click_is_about_to_change_is_measured_afterwards(assisted, sam):
    user, shown = assisted, assisted.workbench.findChild(Measurements).text
    user.wait(lambda: "Nothing" in shown.text())
    sam.hold()
    user.document.edit(OTHER.astype(np.uint8))
    tap(user, (50, 45))
    user.pump(0.6)
    assert "Nothing" in shown.text()
    sam.free.set()
    settle(user)
    user.wait(lambda: f"area {user.mask.sum():,} pixels" in shown.text())


def test_a_late_answer_lands_on_no_case(assisted, sam):
    user, first = assisted, assisted.document
    sam.hold(stubborn=True)
    tap(user, (50, 45))
    user.wait(sam.busy.is_set)
    user.key("N")
    user.wait_for_case("case2")
    assert user.message == LEFT_BEHIND and not markers(user)
    sam.free.set()
    settle(user)
    assert not first.mask.any() and not user.mask.any()
    tap(user, (70, 120))
    settle(user)
    assert dice(user.mask, OTHER) > 0.9 and not first.mask.any()


def test_a_late_answer_never_lands_over_a_newer_stroke(assisted, sam):
    user = assisted
    sam.hold(stubborn=True)
    tap(user, (50, 45))
    user.wait(sam.busy.is_set)
    user.key("B")
    user.stroke((50, 30), (50, 60), release=False)
    sam.free.set()
    settle(user)
    user.mouse(QTest.mouseRelease, (50, 60))
    assert user.message == OVERTAKEN and 0 < user.mask.sum() < ONE.sum() / 4
