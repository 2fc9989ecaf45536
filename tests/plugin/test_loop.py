"""From a folder of images to exported masks, as a clinician goes about it."""

import csv
import shutil
from contextlib import nullcontext

import numpy as np
import pytest

from napari_segssm.panels import dialogs
from napari_segssm.panels.export_form import ExportForm
from napari_segssm.panels.new_study_page import NewStudyPage
from napari_segssm.panels.start_page import NOTICE
from segssm.io import read_image, read_mask
from segssm.study import Study
from tests.plugin.samples import make_study, save_photos, save_scans

KINDS = [
    ("Dermoscopy", "dermoscopy", "lesion", "isic2017/val/images"),
    ("Colonoscopy", "colonoscopy", "polyp", "as-published/clinicdb/Original"),
    ("CT", "ct-spleen", "spleen", "spleen-volumes/imagesTr"),
    ("Tongue", "tongue", "tongue", "biohit/images"),
]


def start_study(user, images, title):
    user.drop(images, on=user.workbench)
    user.wait(lambda: isinstance(user.workbench.page, NewStudyPage))
    user.click(title)
    user.click("Start")
    user.wait_for_case()


@pytest.mark.parametrize("real", [False, True], ids=["synthetic", "real"])
@pytest.mark.parametrize(("title", "starter", "target", "source"), KINDS, ids=[k[1] for k in KINDS])
def test_draft_correct_approve_export(
    user, tmp_path, starters, request, title, starter, target, source, real
):
    shutil.copy(
        request.getfixturevalue("scan_model" if title == "CT" else "photo_model"),
        starters / f"{starter}.safetensors",
    )
    images = tmp_path / "images"
    if real:
        images.mkdir()
        for file in sorted((request.getfixturevalue("real_data") / source).iterdir())[:2]:
            shutil.copyfile(file, images / file.name)
    else:
        (save_scans if title == "CT" else save_photos)(images, 2)
    start_study(user, images, title)
    assert user.session.classes == {1: target}
    first, draft = user.session.record, user.mask.copy()
    assert draft.any()

    plane = user.mask[user.view.axial_slice] if title == "CT" else user.mask
    clear, drafted = (np.argwhere(plane[4:-4, 4:-4] == value)[0] + 4 for value in (0, 1))
    user.stroke(clear)
    assert plane[tuple(clear)] == 1
    user.key("E")
    user.stroke(drafted)
    assert plane[tuple(drafted)] == 0
    corrected = user.mask.copy()
    user.key("A")
    user.wait_for_case()
    assert user.session.case != first.id
    with user.answering("Erase") if title == "CT" else nullcontext():
        user.key("0")
    assert "Every case is done" in user.message

    user.tab("Study")
    user.click("Export")
    form = user.form(ExportForm)
    form.folder.setText(str(tmp_path / "out"))
    user.click(form.formats["nnunet"])
    user.click("Export", form)
    user.wait(lambda: "Exported 2" in user.message)
    masks = {path.name.split(".")[0]: path for path in (tmp_path / "out" / "masks").iterdir()}
    assert np.array_equal(read_mask(masks.pop(first.name), like=read_image(first.image)), corrected)
    assert not read_mask(masks.popitem()[1]).any()
    with (tmp_path / "out" / "cases.csv").open(encoding="utf-8-sig") as stream:
        assert [row["status"] for row in csv.DictReader(stream)] == ["approved"] * 2
    kinds = [each.kind for each in user.study.masks.history(first.id)]
    assert kinds[0] == "draft" and set(kinds[1:]) == {"edited"}


def test_a_kind_without_a_model_is_drawn_by_hand(user, tmp_path):
    start_study(user, save_photos(tmp_path / "tongues"), "Tongue")
    user.key("R")
    assert "no model" in user.message
    user.key("A")
    assert "Nothing is outlined" in user.message and user.name == "case1"
    user.stroke((40, 40), (60, 80))
    user.key("A")
    user.wait_for_case("case2")
    user.wait_until_saved()
    assert user.study.case(1).status == "approved"


def test_existing_masks_and_class_names_are_brought_in(user, tmp_path):
    import PIL.Image

    save_photos(tmp_path / "set" / "images", 2)
    (tmp_path / "set" / "masks").mkdir()
    mask = np.zeros((120, 160), np.uint8)
    mask[10:30, 10:50] = 6
    PIL.Image.fromarray(mask).save(tmp_path / "set" / "masks" / "case1.png")
    user.drop(tmp_path / "set", on=user.canvas)
    user.wait(lambda: isinstance(user.workbench.page, NewStudyPage))
    user.type(user.workbench.page.classes, "spleen, 6=liver")
    user.click("Something else")
    user.click("Start")
    user.wait_for_case("case1")
    assert user.session.classes == {1: "spleen", 6: "liver"}
    assert np.array_equal(user.mask, mask) and user.session.record.status == "edited"


def test_a_recent_study_reopens_at_the_last_case(user, tmp_path):
    from qtpy.QtWidgets import QLabel

    user.open(make_study(save_photos(tmp_path / "R&D <b>")))
    user.key("N", "N")
    user.wait_for_case("case3")
    user.tab("Study")
    user.click("Close this study")
    assert [each.text() for each in user.workbench.findChildren(QLabel)].count(NOTICE) == 1
    user.click("RD <b> study")
    user.wait_for_case("case3")


def test_flag_skip_and_reopen(user, tmp_path, photo_model):
    user.open(make_study(save_photos(tmp_path / "photos", 4), model=photo_model))
    for key, following in (("Q", "case2"), ("S", "case3"), ("A", "case4")):
        user.key(key)
        user.wait_for_case(following)
    user.wait_until_saved()
    assert [case.status for case in user.study.cases()] == [
        "flagged",
        "skipped",
        "approved",
        "draft",
    ]

    user.key("Shift+N")
    user.wait_for_case("case3")
    user.key("E")
    user.stroke(np.argwhere(user.mask)[-1])
    user.wait(lambda: user.session.record.status == "edited")
    user.key("PgUp")
    user.wait_for_case("case2")
    user.click("Unskip")
    user.wait(lambda: user.session.record.status == "draft")
    assert user.name == "case2"


def test_images_dropped_on_a_study_are_added(user, tmp_path):
    user.open(make_study(save_photos(tmp_path / "first", 2)))
    user.stroke((40, 40))
    drawn = user.mask.copy()
    with user.answering("Add"):
        user.drop(save_photos(tmp_path / "second", 3), on=user.canvas)
    user.wait(lambda: "Added 3 images" in user.message and user.document)
    assert len(user.session.worklist.cases) == 5 and np.array_equal(user.mask, drawn)


def test_a_folder_without_images_is_reported(user, tmp_path, monkeypatch):
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path)
    user.click("Choose a folder")
    user.wait(lambda: "no images" in user.message)


def test_a_study_open_elsewhere_is_refused(user, tmp_path):
    folder = make_study(save_photos(tmp_path / "photos"))
    with Study.open(folder):
        user.workbench.open_paths([folder])
        user.wait(lambda: "another window" in user.message)
        assert user.session is None
    user.open(folder)


def test_napari_opens_a_study(user, tmp_path):
    folder = make_study(save_photos(tmp_path / "photos"))
    user.viewer.open(folder / "study.sqlite", plugin="napari-segssm")
    user.wait_for_case("case1")
