import nibabel
import numpy as np
import pytest
from qtpy.QtCore import Qt

from napari_segssm.panels import dialogs
from napari_segssm.panels.measurements import Measurements
from napari_segssm.panels.view_options import ViewOptions
from tests.plugin.samples import SCAN, SPACING, make_study, save_photos, save_scans


def markers(user):
    return "".join(
        user.view.scan.markers[side].text() for side in ("top", "bottom", "left", "right")
    )


@pytest.mark.parametrize("tilt", [0, 0.2], ids=["straight", "oblique"])
def test_each_plane_is_radiological_and_marked(user, tmp_path, tilt):
    """The sample's bright block lies at the patient's left, front and top."""
    user.open(make_study(save_scans(tmp_path / "scans", tilt=tilt), kind="ct"))
    block = np.array([8, 5, 50])
    user.viewer.dims.point = block * SPACING
    middle = user.canvas.rect().center()
    for plane, axes, sides, on_right in (
        ("Axial", [1, 2], "APRL", True),
        ("Coronal", [0, 2], "SIRL", True),
        ("Sagittal", [0, 1], "SIAP", False),
    ):
        user.pick(user.find(ViewOptions).plane, plane)
        place = user.on_canvas(block[axes])
        assert markers(user) == sides
        assert user.colour_at(block[axes]).min() == 255
        assert place.y() < middle.y() and (place.x() > middle.x()) == on_right
        user.stroke(block[axes])
        assert user.mask[tuple(block)] == 1
        user.key("Ctrl+Z")
    assert user.viewer.canvas.overlays.scale_bar.visible
    assert {str(unit) for layer in user.viewer.layers for unit in layer.units} == {"millimeter"}


def test_markers_stay_true_when_napari_transposes(user, tmp_path):
    user.open(make_study(save_scans(tmp_path / "scans"), kind="ct"))
    user.viewer.dims.transpose()
    assert markers(user) == "RLAP"


def test_the_wheel_turns_slices_and_presets_set_the_window(user, tmp_path):
    user.open(make_study(save_scans(tmp_path / "scans"), kind="ct"))
    start, zoom = user.view.axial_slice, user.viewer.scene.camera.zoom
    user.wheel(2)
    user.key("Down")
    assert (user.view.axial_slice, user.viewer.scene.camera.zoom) == (start + 1, zoom)
    user.wheel(1, Qt.KeyboardModifier.ControlModifier)
    assert user.view.axial_slice == start + 1 and user.viewer.scene.camera.zoom > zoom
    user.pick(user.find(ViewOptions).preset, "Lung")
    user.key("N")
    user.wait_for_case("scan2")
    assert list(user.view.picture.contrast_limits) == [-1350, 150]


def test_slices_are_approved_one_by_one_and_an_edit_clears_only_its_own(user, tmp_path):
    user.open(make_study(save_scans(tmp_path / "scans"), kind="ct"))
    start = user.view.axial_slice
    user.stroke((20, 20))
    user.key("Shift+A", "Shift+A")
    user.wait(lambda: user.session.approved == {start, start - 1})
    assert user.session.record.status == "edited"
    user.key("Up")
    user.stroke((30, 30))
    user.wait(lambda: user.session.approved == {start})
    volume = user.mask.sum() * np.prod(SPACING) / 1000
    user.wait(lambda: f"volume {volume:.1f} ml" in user.find(Measurements).text.text())
    user.key("A")
    user.wait_for_case("scan2")
    user.wait_until_saved()
    assert user.study.case(1).approved_slices == SCAN[0]


def test_one_slice_is_segmented_alone(user, tmp_path, scan_model, slow_model):
    user.workbench.open_paths(
        [make_study(save_scans(tmp_path / "scans"), kind="ct", model=scan_model)]
    )
    user.wait(lambda: user.document)
    start = user.view.axial_slice
    user.stroke((20, 20))
    user.key("Up", "Shift+R")
    slow_model.set()
    user.wait(lambda: user.mask[start + 1].any())
    assert np.flatnonzero(user.mask.any((1, 2))).tolist() == [start, start + 1]

    drawn = user.mask[start].copy()
    user.wait(lambda: user.document.draft)
    user.click("Segment whole scan")
    assert user.mask.any((1, 2)).all() and np.array_equal(user.mask[start], drawn)
    user.wait_until_saved()
    assert np.array_equal(user.study.masks.load(1), user.mask)
    assert user.study.masks.protected_slices(1) == {start}


def test_clearing_is_for_one_slice_and_emptying_the_scan_asks(user, tmp_path, scan_model):
    user.open(make_study(save_scans(tmp_path / "scans"), kind="ct", model=scan_model))
    with user.answering("Cancel") as asked:
        user.key("0")
    assert "every slice" in asked[0] and user.name == "scan1"
    user.key("C")
    assert np.flatnonzero(~user.mask.any((1, 2))).tolist() == [user.view.axial_slice]


def test_a_photo_model_refuses_a_scan_in_one_line(user, tmp_path, photo_model):
    user.workbench.open_paths(
        [make_study(save_scans(tmp_path / "scans"), kind="ct", model=photo_model)]
    )
    user.wait(lambda: user.workspace.services.is_error)
    assert "scan" in user.message and "\n" not in user.message and not user.session.is_drafting


def test_photos_and_scans_alternate_in_one_study(user, tmp_path):
    """Removing painted layers and then adding a volume used to crash the driver."""
    save_photos(tmp_path / "mixed", 1)
    user.open(make_study(save_scans(tmp_path / "mixed", 1, shape=(6, 48, 3)), kind="other"))
    for key, name, shape in [("N", "scan1", (6, 48, 3)), ("Shift+N", "case1", (120, 160))] * 2:
        user.stroke((20, 1))
        user.colour_at((20, 1))
        user.key(key)
        user.wait_for_case(name)
        assert user.view.picture.ndim == len(shape) == user.viewer.dims.ndim
    assert user.view.scan is None and not user.viewer.canvas.overlays.scale_bar.visible


def test_a_saved_mask_lies_on_the_scan_in_other_tools(user, tmp_path, monkeypatch):
    scan = save_scans(tmp_path, 1, tilt=0.2) / "scan1.nii.gz"
    user.open(scan)
    user.view.go_to_slice(8)
    user.stroke((5, 50))
    monkeypatch.setattr(dialogs, "choose_save_file", lambda _, title, suggested, kinds: suggested)
    user.key("Ctrl+S")
    user.wait(lambda: user.message.startswith("Saved"))
    source, mask = nibabel.load(scan), nibabel.load(tmp_path / "scan1_mask.nii.gz")
    assert np.allclose(source.affine, mask.affine)
    assert set(source.get_fdata()[mask.get_fdata() == 1]) == {1000}
