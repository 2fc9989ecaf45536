import PIL.Image
import pytest

from napari_segssm.state.user_files import remember
from segssm.inference.assist import weights
from tests.plugin.assist.helpers import ONE, OTHER, PretendWorker, settle
from tests.plugin.samples import make_study
from tests.sams import blots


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
