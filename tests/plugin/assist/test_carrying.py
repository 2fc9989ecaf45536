import nibabel
import numpy as np
import pytest

from tests.plugin.assist.helpers import settle, tap
from tests.plugin.samples import make_study
from tests.sams import ball, dice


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
