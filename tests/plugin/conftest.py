import gc
import os
import sys
import threading

import platformdirs
import pytest

from tests.plugin.samples import make_study, save_photos

# Closing a viewer must not write to the user's own napari settings.
os.environ["NAPARI_CONFIG"] = ""


@pytest.fixture(autouse=True)
def user_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setattr(platformdirs, "user_state_path", lambda *_, **__: folder)
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def starters(tmp_path_factory, monkeypatch):
    """An empty folder of starter models, so that no test depends on which ones are shipped."""
    folder = tmp_path_factory.mktemp("starters")
    monkeypatch.setattr("segssm.inference.model_file.STARTERS", folder)
    return folder


@pytest.fixture(scope="session")
def photo_model(tmp_path_factory):
    from tests.models import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("models") / "photo.safetensors")


@pytest.fixture(scope="session")
def scan_model(tmp_path_factory):
    from tests.models import save_tiny_model

    path = tmp_path_factory.mktemp("models") / "scan.safetensors"
    return save_tiny_model(path, {1: "spleen"}, (-125, 275))


@pytest.fixture(scope="session")
def display():
    if sys.platform == "linux" and "DISPLAY" not in os.environ:
        pytest.skip("needs a display: run the tests under xvfb-run -a")


@pytest.fixture(scope="session")
def shared_user(display, qapp):
    from tests.plugin.user import User

    user = User()
    # As `segssm gui` does: napari collects garbage whenever a layer is removed.
    gc.freeze()
    yield user
    user.viewer.close()
    user.pump()
    gc.unfreeze()


@pytest.fixture
def user(shared_user, qtbot):
    """Someone at a real window, which is on its start page. qtbot fails a test if a slot raises."""
    shared_user.reset()
    yield shared_user
    shared_user.reset()


@pytest.fixture
def slow_model(user, monkeypatch):
    """No draft arrives until this event is set."""
    release, worker = threading.Event(), user.workspace.services.worker
    predict = worker.predict

    def held_back(*arguments, **options):
        release.wait()
        return predict(*arguments, **options)

    monkeypatch.setattr(worker, "predict", held_back)
    yield release
    release.set()


@pytest.fixture
def by_hand(user, tmp_path):
    """A study of three photos, without a model, is open."""
    user.open(make_study(save_photos(tmp_path / "photos"), classes=["lesion", "hair"]))
    return user


@pytest.fixture
def drafted(user, tmp_path, photo_model):
    """A study of three photos is open, and the first has its draft."""
    user.open(make_study(save_photos(tmp_path / "photos"), model=photo_model))
    return user
