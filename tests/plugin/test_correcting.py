"""The tools, undo, and the ways in which napari's own keys could spoil a mask."""

import numpy as np
import pytest
from qtpy.QtCore import QEvent, QPoint, Qt
from qtpy.QtGui import QKeyEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

from napari_segssm.panels.measurements import Measurements
from napari_segssm.panels.tidy_tools import TidyTools
from segssm.io.palette import label_colour
from tests.plugin.samples import make_study, save_photos
from tests.plugin.user import LEFT, PLAIN


def saved(user, case=1):
    user.wait_until_saved()
    return user.study.masks.load(case)


def test_polygon_fill_and_their_undo_are_saved(by_hand):
    user = by_hand
    user.click("Polygon")
    for corner in ((20, 20), (20, 100), (90, 100), (90, 20)):
        user.stroke(corner)
    user.key("Return")
    assert user.mask[25:85, 25:95].all() and not user.mask[:15].any()
    assert np.array_equal(saved(user), user.mask)

    user.key("2", "F")
    user.stroke((50, 50))
    assert (saved(user)[25:85, 25:95] == 2).all()
    user.key("Ctrl+Z")
    assert (saved(user)[25:85, 25:95] == 1).all()
    user.key("Ctrl+Y")
    assert (saved(user)[25:85, 25:95] == 2).all() and user.viewer.dims.ndisplay == 2
    user.key("Ctrl+Z", "Ctrl+Z")
    assert not saved(user).any()


def test_a_stroke_is_saved_before_it_ends_and_is_one_step(by_hand):
    user = by_hand
    user.stroke((30, 30), (30, 60), release=False)
    assert saved(user)[30, 30] == 1
    user.mouse(QTest.mouseMove, (80, 60))
    user.mouse(QTest.mouseRelease, (80, 60))
    user.click("Undo")
    assert not user.mask.any()


def test_undo_never_reaches_into_another_case(by_hand):
    user = by_hand
    user.stroke((30, 30))
    user.key("E")
    user.stroke((30, 33))
    first = user.mask.copy()
    user.key("N")
    user.wait_for_case("case2")
    user.key("Ctrl+Z")
    user.view.mask.undo()
    assert not user.mask.any()
    user.key("Shift+N")
    assert np.array_equal(user.mask, first)
    user.key("Ctrl+Z")
    assert user.mask.sum() > first.sum()


def test_unfinished_drawing_never_lands_on_the_next_case(by_hand):
    user = by_hand
    user.stroke((30, 30), (30, 60), release=False)
    user.key("N", "A")
    assert user.name == "case1"
    user.mouse(QTest.mouseRelease, (30, 60))

    user.key("P")
    for corner in ((20, 20), (20, 100), (90, 100)):
        user.stroke(corner)
    user.key("N")
    user.wait_for_case("case2")
    user.key("Return", "B")
    assert not user.mask.any()

    # In napari, the right button starts a stroke that goes on without any button held.
    place = user.canvas.mapTo(user.window, user.on_canvas((40, 40)))
    QTest.mouseClick(user.window.windowHandle(), Qt.MouseButton.RightButton, PLAIN, place)
    user.mouse(QTest.mouseMove, (40, 80))
    assert not user.mask[40, 80]
    user.key("N")
    user.wait_for_case("case3")
    user.mouse(QTest.mouseMove, (80, 80))
    user.mouse(QTest.mouseMove, (90, 60))
    user.key("Escape")
    assert not user.mask.any()


def test_holding_the_approve_key_approves_one_case(drafted):
    user = drafted
    user.key("A", action=QTest.keyPress)
    user.wait_for_case("case2")
    QApplication.sendEvent(
        user.canvas, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_A, PLAIN, "a", True)
    )
    user.key("A", action=QTest.keyRelease)
    assert user.name == "case2"


def test_napari_cannot_delete_move_or_mislabel_the_mask(by_hand):
    user = by_hand
    layer = user.view.mask
    user.key("Ctrl+Backspace", "Ctrl+Del")
    user.viewer.layers.remove_selected()
    assert layer in user.viewer.layers
    user.key("7")
    layer.mode = "transform"
    assert layer.mode != "transform"
    user.key("B", "2", "=", "=")
    user.stroke((30, 30))
    assert user.mask[30, 30] in user.session.classes

    user.viewer.layers.selection.active = user.view.picture
    user.key("Ctrl+Z")
    assert not user.mask.any()


def test_an_array_from_another_plugin_is_an_ordinary_edit(by_hand):
    user = by_hand
    user.view.mask.data = np.ones_like(user.mask)
    assert saved(user).all()
    user.key("Ctrl+Z")
    assert not user.view.mask.data.any()


def test_buttons_do_not_keep_the_keyboard(by_hand):
    user = by_hand
    user.click("›")
    user.wait_for_case("case2")
    user.key("Space", "E")
    assert (user.name, user.view.tool) == ("case2", "erase")


def test_ctrl_s_saves_and_opens_no_dialog(by_hand):
    by_hand.stroke((30, 30))
    by_hand.key("Ctrl+S")
    by_hand.wait(lambda: by_hand.message.startswith("Saved"))
    assert by_hand.study.masks.load(1)[30, 30]


def test_the_mask_is_bright_and_can_be_outlined_or_hidden(by_hand):
    user = by_hand
    bare = user.colour_at((60, 80))
    mask = np.zeros_like(user.mask)
    mask[40:80, 60:100] = 1
    user.document.edit(mask)
    assert user.colour_at((60, 80))[1] > bare[1] + 40
    user.key("H", action=QTest.keyPress)
    assert np.array_equal(user.colour_at((60, 80)), bare)
    user.key("H", action=QTest.keyRelease)
    user.key("O")
    assert np.array_equal(user.colour_at((60, 80)), bare)
    assert tuple(user.colour_at((40, 80))) == label_colour(1)
    user.stroke((100, 30))
    assert tuple(user.colour_at((40, 80))) == label_colour(1)


@pytest.mark.parametrize(
    ("name", "point", "after"),
    [("Fill holes", (50, 50), 1), ("Keep largest", (100, 140), 0), ("Smooth", (20, 20), 0)],
)
def test_tidying_is_one_undo_step(by_hand, name, point, after):
    user = by_hand
    mask = np.zeros_like(user.mask)
    mask[20:80, 20:80], mask[45:55, 45:55], mask[95:105, 135:145] = 1, 0, 1
    user.document.edit(mask)
    user.click(name)
    user.wait(lambda: not user.session.tidier.waiting)
    assert user.mask[point] == after != mask[point]
    user.key("Ctrl+Z")
    assert np.array_equal(user.mask, mask)


def test_the_threshold_is_live_keeps_hand_work_and_is_one_step(drafted):
    user = drafted
    erased = tuple(np.argwhere(user.mask[5:-5, 5:-5])[0] + 5)
    user.key("E")
    user.stroke(erased)
    before, slider = user.mask.copy(), user.find(TidyTools).threshold
    handle, window = slider.mapTo(user.window, slider.rect().center()), user.window.windowHandle()
    QTest.mousePress(window, LEFT, PLAIN, handle)
    for shift in (8, 40):
        version = user.document.version
        QTest.mouseMove(window, handle + QPoint(shift, 0))
        user.wait(lambda: user.document.version > version and not user.session.threshold.busy)  # noqa: B023
    assert user.mask.sum() > before.sum() and not user.mask[erased]
    QTest.mouseRelease(window, LEFT, PLAIN, handle + QPoint(40, 0))
    user.key("Ctrl+Z")
    assert np.array_equal(user.mask, before) and slider.value() == 50


def test_uncertainty_covers_the_image_and_leaves_the_brush_working(drafted):
    user = drafted
    user.click("Show uncertainty")
    doubt, picture = user.view.doubt, user.view.picture
    assert doubt.visible
    ends = [layer.data_to_world(np.array(layer.data.shape[:2]) - 0.5) for layer in (doubt, picture)]
    assert np.allclose(*ends)
    clear = tuple(np.argwhere(user.mask[5:-5, 5:-5] == 0)[0] + 5)
    user.stroke(clear)
    assert user.mask[clear]
    user.key("U")
    assert not doubt.visible


def test_the_draft_is_one_step_and_segmenting_again_asks_first(drafted):
    user = drafted
    draft = user.mask.copy()
    user.key("Ctrl+Z")
    assert not user.mask.any()
    user.key("R")
    assert np.array_equal(user.mask, draft)
    user.stroke(np.argwhere(draft == 0)[0])
    corrected = user.mask.copy()
    with user.answering("Cancel"):
        user.click("Segment")
    assert np.array_equal(user.mask, corrected)
    with user.answering("Replace"):
        user.click("Segment")
    assert np.array_equal(saved(user), draft) and user.session.record.status == "draft"
    user.key("Ctrl+Z")
    assert np.array_equal(saved(user), corrected) and user.session.record.status == "edited"


def test_a_late_draft_neither_replaces_a_drawing_nor_is_approved_unseen(
    user, tmp_path, photo_model, slow_model
):
    user.workbench.open_paths([make_study(save_photos(tmp_path / "photos"), model=photo_model)])
    user.wait(lambda: user.document)
    user.key("A")
    assert "not ready" in user.message and user.name == "case1"
    user.stroke((30, 30), (30, 60))
    drawn = user.mask.copy()
    slow_model.set()
    user.wait(lambda: "your drawing was kept" in user.message)
    assert np.array_equal(saved(user), drawn)


def test_a_draft_lands_on_its_own_case(user, tmp_path, photo_model, slow_model):
    from segssm import load_model

    user.workbench.open_paths([make_study(save_photos(tmp_path / "photos"), model=photo_model)])
    user.wait(lambda: user.document)
    user.key("N", "N")
    slow_model.set()
    user.wait_for_case("case3")
    expected = load_model(photo_model).predict(user.document.image).mask
    assert (user.mask != expected).mean() < 0.001


def test_segmenting_keeps_classes_that_the_model_lacks(by_hand, photo_model):
    user = by_hand
    user.key("2")
    user.stroke((30, 30), (30, 90))
    hair = user.mask == 2
    user.session.choose_model(photo_model)
    user.wait(lambda: user.document.draft)
    assert not (user.mask == 1).any()
    with user.answering("Replace"):
        user.key("R")
    assert np.array_equal(saved(user) == 2, hair) and (user.mask == 1).any()


def test_measurements_follow_the_mask(by_hand):
    mask = np.zeros_like(by_hand.mask)
    mask[10:20, 10:40] = 1
    by_hand.document.edit(mask)
    text = by_hand.find(Measurements).text
    by_hand.wait(lambda: "area 300 pixels" in text.text() and "mean colour" in text.text())
