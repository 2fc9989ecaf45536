"""The Cases, Details and Study tabs, and how the dock fits."""

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QLabel, QScrollArea

from napari_segssm.panels.case_details import CaseDetails
from napari_segssm.panels.drawing_tools import DrawingTools
from napari_segssm.panels.groups_form import GroupsForm
from napari_segssm.panels.measurements import Measurements
from napari_segssm.panels.study_panel import StudyPanel
from napari_segssm.panels.worklist_panel import WorklistPanel
from tests.models import save_tiny_model
from tests.plugin.samples import make_study, save_photos, save_scans


def test_filter_search_and_click(user, tmp_path):
    user.open(make_study(save_photos(tmp_path / "photos", 12)))
    user.key("Q")
    user.tab("Cases")
    panel, worklist = user.find(WorklistPanel), user.session.worklist
    user.wait(lambda: user.session.thumbnails.get(worklist.cases[1]) is not None)
    user.pick(panel.filter, "Flagged (1)")
    assert worklist.shown == [1]
    user.pick(panel.filter, "To do (11)")
    user.type(panel.search, "case1")
    assert worklist.shown == [10, 11, 12]
    assert user.name == "case2" and user.session.record.status == "new"
    user.key("Return")
    user.click(
        panel.list.viewport(), at=panel.list.visualRect(panel.list.model().index(1)).center()
    )
    user.wait_for_case("case11")
    for following in ("case12", "case10"):
        user.key("0")
        user.wait_for_case(following)
    assert worklist.shown == [10] and panel.list.model().rowCount() == 1


def test_the_next_cases_are_drafted_ahead(drafted, monkeypatch):
    user = drafted
    user.wait(lambda: user.session.worklist.counts["draft"] == 3)
    monkeypatch.setattr(user.workspace.services.worker, "predict", None)
    user.key("A")
    assert user.name == "case2" and user.mask.any() and user.document.draft


def test_segment_all_can_be_cancelled_and_spares_hand_work(user, tmp_path, photo_model, slow_model):
    folder = make_study(save_photos(tmp_path / "photos", 8), model=photo_model)
    user.workbench.open_paths([folder])
    user.wait(lambda: user.document)
    user.stroke((30, 30))
    drawn = user.mask.copy()
    user.tab("Cases")
    user.click("Segment all")
    assert user.workbench.messages.doing.text().startswith("Segmenting all: 0 of")
    user.click("Cancel")
    slow_model.set()
    user.wait(
        lambda: user.session.worklist.counts["draft"] == 2 and not user.session.drafter.running
    )
    assert user.session.worklist.counts["new"] == 5

    (tmp_path / "photos" / "case6.png").write_bytes(b"junk")
    user.click("Segment all")
    user.wait(lambda: "1 of 5 could not be segmented" in user.message)
    user.wait_until_saved()
    assert user.study.counts()["draft"] == 6 and np.array_equal(user.study.masks.load(1), drawn)


def test_another_model_refreshes_only_untouched_drafts(drafted, tmp_path):
    user = drafted
    approved = user.mask.copy()
    user.key("A")
    user.wait_for_case("case2")
    user.session.choose_model(
        save_tiny_model(tmp_path / "two.safetensors", {1: "hair", 2: "lesion"})
    )
    user.wait(lambda: user.session.record.model == "tiny-2")
    assert set(np.unique(user.mask)) == {0, 1}
    user.key("Shift+N")
    user.wait_for_case("case1")
    user.wait_until_saved()
    assert np.array_equal(user.mask, approved) and user.study.case(1).status == "approved"


def test_a_note_stays_with_its_case_and_is_no_shortcut(by_hand):
    user = by_hand
    user.tab("Details")
    details = user.find(CaseDetails)
    user.type(details.group, "p1")
    user.type(details.note, "ask Dr. N")
    user.click("›")
    user.wait_for_case("case2")
    user.wait_until_saved()
    assert [(case.group, case.note) for case in user.study.cases()[:2]] == [
        ("p1", "ask Dr. N"),
        (None, ""),
    ]
    assert details.note.text() == ""
    user.key("N")
    user.wait_for_case("case3")


def test_cases_are_grouped_by_a_pattern(by_hand):
    user = by_hand
    user.tab("Study")
    assert any("3 cases have none" in each.text() for each in user.workbench.findChildren(QLabel))
    user.click("Group the cases")
    form = user.form(GroupsForm)
    assert not form.ok.isEnabled()
    user.type(form.pattern, "{group}?")
    user.click("Group", form)
    user.wait(lambda: user.session.record.group == "case")


def test_a_class_is_added_and_its_name_stays_text(by_hand):
    user = by_hand
    user.tab("Study")
    user.type(user.find(StudyPanel).new_class, "<h1>ulcer")
    user.key("Return")
    user.wait(lambda: 3 in user.session.classes)
    user.tab("Outline")
    user.pick(user.find(DrawingTools).classes, "<h1>ulcer")
    user.stroke((30, 30))
    assert user.mask[30, 30] == 3
    measured = user.find(Measurements).text
    user.wait(lambda: "&lt;h1&gt;ulcer" in measured.text())
    user.tab("Study")
    naming = [each for each in user.workbench.findChildren(QLabel) if "<h1>" in each.text()]
    assert {each.textFormat() for each in naming} == {Qt.TextFormat.PlainText}


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_dock_fits_a_small_laptop(user, tmp_path, theme):
    images = save_scans(tmp_path / "scans", 1)
    (images / "scan1.nii.gz").rename(images / f"{'long' * 30}.nii.gz")
    user.viewer.theme = theme
    user.open(make_study(images, kind="ct"))
    user.workspace.services.tell("")
    for title in ("Outline", "Cases", "Details", "Study"):
        user.tab(title)
        assert user.window.height() <= 700 and user.workbench.width() <= 400
        for area in filter(QScrollArea.isVisible, user.workbench.findChildren(QScrollArea)):
            assert area.widget().width() <= area.viewport().width()
            assert area.verticalScrollBar().maximum() == 0
