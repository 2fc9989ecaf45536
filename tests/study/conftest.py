import pytest

from segssm.study import Study
from tests.study.helpers import save_photo, save_scan


@pytest.fixture
def study(tmp_path):
    """Three photos, with ids 1 to 3."""
    for index, name in enumerate("abc"):
        save_photo(tmp_path / "photos" / f"{name}.png", index)
    with Study.create(tmp_path / "study", kind="dermoscopy", user="reader") as study:
        study.add([tmp_path / "photos"])
        yield study


@pytest.fixture
def ct(tmp_path):
    """One scan, with id 1."""
    with Study.create(tmp_path / "ct", kind="ct") as study:
        study.add([save_scan(tmp_path / "scans" / "scan.nii.gz")])
        yield study
