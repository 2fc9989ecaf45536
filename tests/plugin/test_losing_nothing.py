"""Full disks, dead workers, moved images and every way of closing."""

import errno
import os
import shutil

import numpy as np
import PIL.Image
import psutil
import pytest

from napari_segssm.panels import dialogs
from napari_segssm.panels.history_panel import HistoryPanel
from segssm.study import Study
from tests.plugin.samples import make_study, photo, save_photos


def break_the_disk(patch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    patch.setattr("segssm.study.masks.write_planes", refuse)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS], ids=["full", "read-only"])
def test_an_edit_that_cannot_be_saved_is_kept_until_it_can(by_hand, monkeypatch, code):
    user = by_hand
    with monkeypatch.context() as patch:
        break_the_disk(patch, code)
        user.stroke((30, 30))
        user.wait(lambda: os.strerror(code) in user.message)
        user.stroke((60, 60))
        user.key("N", "A")
        assert user.name == "case1" and user.session.record.status != "approved"
        assert not user.session.is_saved
    user.wait_until_saved()
    assert np.array_equal(user.study.masks.load(1), user.mask) and user.mask[60, 60]
    assert user.message == ""


def test_an_edit_outlives_closing_on_a_full_disk(by_hand, monkeypatch, user_folder):
    user, folder = by_hand, by_hand.study.folder
    with monkeypatch.context() as patch:
        break_the_disk(patch, errno.ENOSPC)
        user.stroke((30, 30))
        user.wait(lambda: user.session.autosave.problem)
        user.stroke((60, 60))
        drawn = user.mask.copy()
        with user.answering("Cancel"):
            user.window.close()
        assert user.window.isVisible()
        user.tab("Study")
        with user.answering("Close anyway"):
            user.click("Close this study")
    user.open(folder)
    assert "brought back" in user.message
    user.wait_until_saved()
    assert np.array_equal(user.study.masks.load(1), drawn)
    assert not list((user_folder / "unsaved").iterdir())


@pytest.mark.parametrize("way", ["dock's X", "layers cleared", "leave"])
def test_the_last_stroke_is_saved_however_the_study_closes(by_hand, way):
    user, folder = by_hand, by_hand.study.folder
    user.key("N")
    user.wait_for_case("case2")
    user.view.mask.paint((30, 30), 1)
    if way == "dock's X":
        user.click(user.workbench.parent().title.close_button)
    elif way == "layers cleared":
        user.viewer.layers.clear()
    else:
        user.workbench.leave()
    user.wait(lambda: user.session is None)
    assert not user.viewer.layers and not user.viewer.keymap
    with Study.open(folder) as study:
        assert study.masks.load(2)[30, 30] == 1


def test_a_killed_worker_starts_again(drafted):
    user = drafted
    user.wait(lambda: user.session.worklist.counts["draft"] == 3)
    worker = user.workspace.services.worker
    killed = worker.pid
    psutil.Process(killed).kill()
    folder = user.study.folder
    user.workbench.leave()
    user.open(folder)
    assert user.document.draft and worker.pid != killed and user.message == ""


def test_history_says_who_and_restores(drafted):
    user = drafted
    draft = user.mask.copy()
    user.stroke(np.argwhere(draft == 0)[0])
    corrected = user.mask.copy()
    user.wait_until_saved()
    user.tab("Details")
    entries = user.find(HistoryPanel).list
    user.wait(lambda: entries.count() >= 2)
    newest, oldest = entries.item(0), entries.item(entries.count() - 1)
    assert f"Edited by {user.study.database.user}" in newest.text() and "from tiny" in newest.text()
    assert "Drafted by tiny" in oldest.text()
    user.click(entries.viewport(), at=entries.visualItemRect(oldest).center())
    user.click("Restore")
    user.wait(lambda: entries.item(0).text().partition(" ")[2].startswith("Restored"))
    assert np.array_equal(user.mask, draft) and np.array_equal(user.study.masks.load(1), draft)
    user.key("Ctrl+Z")
    assert np.array_equal(user.mask, corrected)


def test_an_unreadable_case_is_reported_and_the_next_works(user, tmp_path, photo_model):
    images = save_photos(tmp_path / "photos")
    (images / "case2.png").write_bytes(b"")
    user.open(make_study(images, model=photo_model))
    user.key("A")
    user.wait(lambda: "case2.png" in user.message)
    assert user.document is None and not user.view.picture.visible
    user.key("A", "Ctrl+Z", "S")
    user.wait_for_case("case3")
    assert user.mask.any() and user.message == ""
    user.key("E")
    point = tuple(np.argwhere(user.mask[5:-5, 5:-5])[0] + 5)
    user.stroke(point)
    assert not user.mask[point]


def test_moved_images_are_found_again(by_hand, tmp_path, monkeypatch):
    user, folder = by_hand, by_hand.study.folder
    user.stroke((30, 30))
    user.workbench.leave()
    shutil.move(tmp_path / "photos", tmp_path / "elsewhere")
    user.workbench.open_paths([folder])
    user.wait(lambda: "case1.png" in user.message)
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path / "elsewhere")
    user.click("Find the images")
    user.wait_for_case("case1")
    assert user.mask[30, 30] and "found again: 3" in user.message


def test_a_changed_image_is_noticed(by_hand, tmp_path):
    user, folder = by_hand, by_hand.study.folder
    user.stroke((30, 30))
    user.workbench.leave()
    PIL.Image.fromarray(photo(99)).save(tmp_path / "photos" / "case1.png")
    user.workbench.open_paths([folder])
    user.wait(lambda: "the image changed" in user.message)
    with user.answering("Use it"):
        user.click("Use the changed image")
    user.wait_for_case("case1")
    assert np.array_equal(user.document.image.pixels, photo(99)) and user.mask[30, 30]
