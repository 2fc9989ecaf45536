import threading
from pathlib import Path

import nibabel
import numpy as np
import PIL.Image
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from napari_segssm.assist.assister import LEFT_BEHIND, OVERTAKEN
from napari_segssm.panels import dialogs
from napari_segssm.panels.measurements import Measurements
from napari_segssm.state.user_files import preferences, remember
from segssm import InputError
from segssm.inference.assist import weights
from segssm.inference.assist.prompts import Click, Question
from segssm.worker.client import CancelledError, Worker
from tests.plugin.samples import PHOTO, make_study
from tests.plugin.user import LEFT, PLAIN
from tests.sams import ColourSam, ball, blots, dice, disc, save_tiny_sam

ONE, OTHER = disc(PHOTO, 50, 45, 24), disc(PHOTO, 70, 120, 16)


class PretendWorker(ColourSam):
    """Stands still in the middle of every call while `free` is not set."""

    def __init__(self):
        super().__init__()
        self.free, self.busy = threading.Event(), threading.Event()
        self.free.set()
        # Too far on to be cancelled, so that its answer comes late.
        self.stubborn = False

    def call(self, task, progress, *, folder, pixels, **question):
        self.busy.set()
        while not self.free.wait(0.01):
            if not (progress(1, 2) or self.stubborn):
                raise CancelledError
        if task == "embed":
            return self.embed(pixels)
        return dict(
            zip(("logits", "scores"), self.answer(pixels, Question(**question)), strict=True)
        )

    def hold(self, *, stubborn=False):
        self.stubborn = stubborn
        self.free.clear()
        self.busy.clear()


@pytest.fixture(autouse=True)
def nothing_downloaded(monkeypatch):
    monkeypatch.setattr(weights, "downloaded", lambda: None)


@pytest.fixture
def sam(user, monkeypatch):
    worker = PretendWorker()
    monkeypatch.setattr(user.workspace.services.assist_worker, "call", worker.call)
    remember(assist_folder="agreed to")
    yield worker
    worker.free.set()


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for number in (1, 2, 3):
        PIL.Image.fromarray(blots(ONE, OTHER) + number).save(folder / f"case{number}.png")
    return folder


@pytest.fixture
def assisted(user, sam, photos):
    user.open(make_study(photos, classes=["lesion", "hair"]))
    user.key("W")
    settle(user)
    return user


@pytest.fixture
def scanned(user, sam, tmp_path):
    """A box has outlined the organ on slice 6."""
    (folder := tmp_path / "scans").mkdir()
    voxels = ball()[0].transpose(2, 1, 0)
    nibabel.Nifti1Image(voxels, np.diag([-1.5, -1.5, 5, 1])).to_filename(folder / "scan.nii.gz")
    user.open(make_study(folder, kind="ct"))
    user.view.go_to_slice(6)
    user.key("W")
    user.stroke((22, 34), (40, 60), (66, 78))
    settle(user)
    return user


def tap(user, point, button=LEFT, keys=PLAIN):
    place = user.canvas.mapTo(user.window, user.on_canvas(point))
    QTest.mouseClick(user.window.windowHandle(), button, keys, place)
    user.pump(0.03)


def settle(user):
    assister = user.session.assister
    user.wait(lambda: not (assister.waiting or assister.running or user.workspace.services.task))


def markers(user):
    user.pump()
    return user.workbench.page.assist.markers.shown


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


def test_drafts_that_nobody_waits_for_begin_after_a_click_is_answered(assisted, sam, photo_model):
    user = assisted
    user.document.edit(OTHER.astype(np.uint8))
    user.session.choose_model(photo_model)
    user.wait(lambda: all(each.draft for each in user.session.documents()))
    settle(user)
    following = user.session.documents()[1]
    sam.hold()
    tap(user, (50, 45))
    user.wait(sam.busy.is_set)
    following.draft = None
    user.session.drafter.poke()
    assert not user.session.drafter.running
    sam.free.set()
    user.wait(lambda: following.draft)
    assert user.mask[50, 45]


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


def test_nothing_is_downloaded_unasked_and_a_failure_is_survived(user, photos, monkeypatch):
    calls = []

    def offline(worker, task, progress):
        calls.append(task)
        raise InputError("The assist model could not be downloaded.")

    monkeypatch.setattr(Worker, "call", offline)
    user.open(make_study(photos))
    with user.answering("Cancel") as asked:
        user.click("Assist")
    assert "156 MB" in asked[0] and not calls and user.view.tool == "paint"
    with user.answering("Download"):
        user.key("W")
    user.wait(lambda: user.view.tool == "paint")
    assert calls == ["download"] and "could not be downloaded" in user.message
    user.stroke((50, 30), (50, 60))
    assert user.mask.any()


def test_a_click_made_during_the_download_is_answered_after_it(user, sam, photos, monkeypatch):
    arrived = threading.Event()
    monkeypatch.setattr(Worker, "call", lambda *_: arrived.wait(60) and {"folder": "cache"})
    remember(assist_folder=None)
    user.open(make_study(photos))
    with user.answering("Download"):
        user.key("W")
    tap(user, (50, 45))
    arrived.set()
    settle(user)
    assert dice(user.mask, ONE) > 0.95 and preferences()["assist_folder"] == "cache"


def test_a_real_worker_serves_a_folder_and_refuses_a_damaged_one(
    user, photos, tmp_path, monkeypatch
):
    good, damaged = save_tiny_sam(tmp_path / "good"), save_tiny_sam(tmp_path / "damaged")
    (damaged / "model.safetensors").write_bytes(b"<html>Blocked by your proxy</html>")
    folders = iter([photos, damaged, good])
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: next(folders))
    user.open(make_study(photos))
    with user.answering("Use a folder…"):
        user.key("W")
    assert "has no config.json" in user.message and user.view.tool == "paint"
    with user.answering("Use a folder…"):
        user.key("W")
    tap(user, (50, 45))
    settle(user)
    assert "could not be read" in user.message and not user.mask.any()
    with user.answering("Use a folder…"):
        tap(user, (50, 45))
    settle(user)
    assert user.mask[50, 45] == 1 and Path(preferences()["assist_folder"]) == good


def test_a_slice_is_carried_to_the_organs_ends_in_one_step(scanned):
    user, organ = scanned, ball()[1]
    boxed = user.mask.copy()
    assert np.flatnonzero(boxed.any((1, 2))).tolist() == [6] and dice(boxed[6], organ[6]) > 0.95
    user.click("Carry")
    settle(user)
    assert dice(user.mask, organ) > 0.95 and "3 to 9" in user.message
    user.key("Ctrl+Z")
    assert (user.mask == boxed).all()


def test_carrying_can_be_cancelled_and_spares_newer_hand_edits(scanned, sam):
    user, boxed = scanned, scanned.mask.copy()
    sam.hold()
    user.key("Shift+W")
    user.click("Cancel")
    settle(user)
    assert (user.mask == boxed).all()

    user.key("Shift+W", "B", "Up")
    user.stroke((80, 20), (80, 30))
    painted = user.mask[7].copy()
    sam.free.set()
    settle(user)
    assert (user.mask[7] == painted).all() and dice(user.mask[5], ball()[1][5]) > 0.95


def test_other_planes_say_to_go_back_to_axial(scanned):
    version = scanned.document.version
    scanned.view.show_plane("Coronal")
    tap(scanned, (6, 56))
    assert "axial" in scanned.message and scanned.document.version == version
