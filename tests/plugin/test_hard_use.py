"""A hasty user: double clicks, steps out of order, and closing in the middle of a job."""

import gc
import shutil
import threading
import weakref

import pytest
from qtpy.QtTest import QTest

from napari_segssm.panels.new_study_page import NewStudyPage
from napari_segssm.state.tidier import NOT_TIDIED, OVERTAKEN
from napari_segssm.window import open_workbench
from segssm.inference.cleanup import keep_largest
from segssm.study import Study
from segssm.worker.client import Worker
from tests.plugin.samples import make_study, save_photos, save_scans


def names(user):
    return [case.name for case in user.study.cases()]


@pytest.fixture
def release():
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize(("button", "status"), [("Approve and", "approved"), ("Skip", "skipped")])
def test_a_double_click_judges_one_case(drafted, button, status):
    user = drafted
    user.wait(lambda: user.study.case(2).status == "draft")
    user.click(button, action=QTest.mouseDClick)
    user.wait_until_saved()
    assert (user.name, user.study.counts()[status]) == ("case2", 1)


def test_the_arrows_count_both_clicks(by_hand):
    by_hand.click("›", action=QTest.mouseDClick)
    assert by_hand.name == "case3"


def test_cases_are_removed_until_none_is_left_but_work_is_kept(user, tmp_path):
    folder = save_photos(tmp_path / "皮肤 照片", 2)
    user.open(make_study(folder))
    user.tab("Details")
    for left in (["case2"], []):
        with user.answering("Remove"):
            user.click("Remove from")
        user.wait(lambda left=left: len(user.session.worklist.cases) == len(left))
        assert names(user) == left and user.message.startswith("Removed case")
    for tab in ("Cases", "Study", "Improve", "Outline", "Details"):
        user.tab(tab)
    user.key("A", "N", "R", "C", "S", "0", "Ctrl+Z")

    with user.answering("Add"):
        user.drop(folder, on=user.workbench)
    user.wait_for_case("case1")
    user.stroke((30, 30))
    with user.answering("Remove"):
        user.click("Remove from")
    user.wait(lambda: "skip the case instead" in user.message and user.document)
    assert names(user) == ["case1", "case2"] and user.mask[30, 30] == 1


def test_slow_tidying_leaves_the_window_live_and_loses_no_stroke(by_hand, release):
    user = by_hand
    user.stroke((30, 30), (30, 60))
    user.stroke((90, 30))
    user.session.tidier.tidy(
        user.document, lambda *given: release.wait() and keep_largest(*given), 1
    )
    user.key("A")
    assert (user.name, user.message) == ("case1", NOT_TIDIED)
    user.stroke((90, 120))
    release.set()
    user.wait(lambda: user.message == OVERTAKEN)
    assert user.mask[90, 30] == user.mask[90, 120] == 1


@pytest.mark.parametrize("way", ["study", "dock"])
def test_closing_in_the_middle_of_a_job_is_quiet_and_frees_the_study(by_hand, release, way):
    user, study = by_hand, by_hand.study
    user.stroke((30, 30))
    user.session.run("Exporting…", lambda _: release.wait() and study.cases(), lambda _: None)
    user.wait(lambda: user.workspace.services.task)
    if way == "dock":
        user.viewer.window.remove_dock_widget(user.workbench)
        user.pump()
        user.workbench = open_workbench(user.viewer)
    else:
        user.workbench.leave()
    release.set()
    user.wait(lambda: not user.workspace.services.task)
    assert user.message == ""
    user.open(study.folder)
    assert user.mask[30, 30] == 1


def test_a_study_whose_model_was_deleted_opens_and_takes_it_back(user, tmp_path, photo_model):
    folder = make_study(save_photos(tmp_path / "photos", 1), model=photo_model)
    with Study.open(folder) as study:
        study.masks.approve_empty(1)
    shutil.rmtree(folder / "models")
    user.open(folder)
    assert "The study's model cannot be used" in user.message
    user.session.choose_model(photo_model)
    user.wait(lambda: user.session.model)
    assert len(user.study.models.all()) == 1


def test_spleens_are_not_drafted_as_livers(user, tmp_path, starters, scan_model):
    shutil.copy(scan_model, starters / "ct-spleen.safetensors")
    user.drop(save_scans(tmp_path / "scans"), on=user.workbench)
    user.wait(lambda: isinstance(user.workbench.page, NewStudyPage))
    user.type(user.workbench.page.classes, "liver")
    user.click("Start")
    user.wait_for_case()
    assert user.session.classes == {1: "liver"} and user.session.model is None


def test_the_start_page_passes_on_advice_about_a_gpu(user, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: "nvidia-smi")
    monkeypatch.setattr(Worker, "call", lambda *_: {"advice": "Your card is idle."})
    user.viewer.window.remove_dock_widget(user.workbench)
    user.pump()
    user.workbench = open_workbench(user.viewer)
    user.wait(user.workbench.page.gpu.isVisible)
    assert user.workbench.page.gpu.text() == "Your card is idle."
    user.workspace.services.gpu_advice = ""


def test_fewer_cases_are_held_when_they_are_large(user, tmp_path, monkeypatch):
    monkeypatch.setattr("napari_segssm.state.study_session.LARGE_PIXELS", 1000)
    user.open(make_study(save_photos(tmp_path / "photos", 5)))
    user.key("N")
    user.wait_for_case("case2")
    assert [case for case in range(1, 6) if user.session.holds(case)] == [2, 3]


def test_a_case_that_is_let_go_is_freed_at_once(user, tmp_path, monkeypatch, request):
    monkeypatch.setattr("napari_segssm.state.study_session.LARGE_PIXELS", 1000)
    gc.disable()
    request.addfinalizer(gc.enable)
    user.open(make_study(save_photos(tmp_path / "photos")))
    pixels = weakref.ref(user.document.image.pixels)
    user.key("N")
    user.wait_for_case("case2")
    user.wait(lambda: pixels() is None, patience=10)


def test_the_brush_hides_nothing_after_a_case_was_slow_to_load(by_hand):
    user, point = by_hand, (20, 130)
    user.view.set(brush=0.1)
    user.mouse(QTest.mouseMove, (20, 120))
    user.mouse(QTest.mouseMove, point)
    user.view.show(None)
    user.view.show(user.document)
    assert user.colour_at(point) == pytest.approx(user.document.image.pixels[point], abs=12)
