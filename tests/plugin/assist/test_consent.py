import threading
from pathlib import Path

from napari_segssm.panels import dialogs
from napari_segssm.state.user_files import preferences, remember
from segssm import InputError
from segssm.worker.client import Worker
from tests.plugin.assist.helpers import ONE, settle, tap
from tests.plugin.samples import make_study
from tests.sams import dice, save_tiny_sam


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
