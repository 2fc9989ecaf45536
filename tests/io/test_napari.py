"""The reader and the writer, through napari's own open and save. No window is needed."""

import napari
import nibabel
import npe2
import numpy as np
import pytest
from napari.components import ViewerModel

from napari_segssm.readers import get_reader
from segssm.errors import InputError
from segssm.io import read_image, read_mask
from tests.io.samples import CT, CT_LABELS, FILES, MASK, assert_itk_agrees

PLUGIN = "napari-segssm"


@pytest.fixture
def viewer(monkeypatch):
    npe2.PluginManager.instance().discover()
    viewer = ViewerModel()
    monkeypatch.setattr(napari, "current_viewer", lambda: viewer)
    return viewer


@pytest.mark.parametrize(
    "name", ["ct/permuted_ipl.nii.gz", "ct/UPPER.NII.GZ", "ct/lps.nrrd", "dicom/clean"]
)
def test_scans_open_upright_and_to_scale(viewer, name):
    (layer,) = viewer.open(FILES / name, plugin=PLUGIN)
    np.testing.assert_array_equal(layer.data, CT)
    np.testing.assert_allclose(layer.scale, (2.5, 0.8, 0.7), atol=1e-5)
    assert layer.contrast_limits == [-160, 240]


@pytest.mark.parametrize("name", ["labels_lps.nii.gz", "labels_float.nii.gz", "labels.seg.nrrd"])
@pytest.mark.parametrize("with_scan", [False, True])
def test_masks_open_as_labels(viewer, name, with_scan):
    if with_scan:
        viewer.open(FILES / "ct/ras.nii.gz", plugin=PLUGIN)
    (layer,) = viewer.open(FILES / "ct" / name, plugin=PLUGIN)
    assert isinstance(layer, napari.layers.Labels)
    np.testing.assert_array_equal(layer.data, CT_LABELS)


def test_another_scans_mask_is_not_laid_over_this_one(viewer):
    viewer.open(FILES / "ct/ras.nii.gz", plugin=PLUGIN)
    with pytest.raises(InputError, match="does not lie on the grid"):
        viewer.open(FILES / "ct/labels_other_scan.nii.gz", plugin=PLUGIN)


@pytest.mark.parametrize(("accepted", "slices"), [(True, [5]), (False, [])])
def test_a_mixed_folder_asks_which_series(viewer, monkeypatch, accepted, slices):
    def choose_the_last(parent, title, question, choices, editable):
        assert [choice.rpartition(", ")[2] for choice in choices] == ["12 slices", "5 slices"]
        return choices[-1], accepted

    monkeypatch.setattr("qtpy.QtWidgets.QInputDialog.getItem", choose_the_last)
    viewer.open(FILES / "dicom/mixed", plugin=PLUGIN)
    assert [len(layer.data) for layer in viewer.layers] == slices


def test_photos_and_their_folders_are_left_to_napari(viewer):
    assert get_reader(str(FILES / "folder")) is None
    for name in ("photos/plain.png", "photos/plain.jpg"):
        readers = npe2.PluginManager.instance().iter_compatible_readers([str(FILES / name)])
        assert PLUGIN not in {reader.plugin_name for reader in readers}


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".dcm"])
def test_a_new_labels_layer_is_saved_where_its_scan_lies(viewer, tmp_path, suffix):
    viewer.open(FILES / "dicom/clean", plugin=PLUGIN)
    path, scan = tmp_path / f"a{suffix}", read_image(FILES / "ct/ras.nii.gz")
    viewer.add_labels(CT_LABELS.astype(np.int32)).save(str(path), plugin=PLUGIN)
    np.testing.assert_array_equal(read_mask(path, scan), CT_LABELS)
    if suffix != ".dcm":
        assert_itk_agrees(path, CT_LABELS, scan)


def test_a_photos_mask_is_saved_unless_it_was_moved(viewer, tmp_path):
    layer = viewer.add_labels(MASK)
    layer.save(str(tmp_path / "a.png"), plugin=PLUGIN)
    np.testing.assert_array_equal(read_mask(tmp_path / "a.png"), MASK)
    layer.affine = [[1, 0, 5], [0, 1, 0], [0, 0, 1]]
    with pytest.raises(InputError, match="moved"):
        layer.save(str(tmp_path / "b.png"), plugin=PLUGIN)


def test_an_eight_bit_scan_opens_as_an_image(viewer, tmp_path):
    shades = np.random.default_rng(0).integers(0, 256, (20, 20, 20), np.uint8)
    nibabel.Nifti1Image(shades, np.eye(4)).to_filename(tmp_path / "a.nii")
    (layer,) = viewer.open(tmp_path / "a.nii", plugin=PLUGIN)
    assert isinstance(layer, napari.layers.Image)


@pytest.mark.parametrize(("kind", "axes"), [("tongue", 2), ("ct", 3)])
def test_samples_open_and_say_that_they_are_synthetic(viewer, kind, axes):
    (layer,) = viewer.open_sample(PLUGIN, kind)
    assert layer.name.startswith("Synthetic") and layer.ndim == axes
    samples = npe2.PluginManager.instance().get_manifest(PLUGIN).contributions.sample_data
    assert [each.display_name.endswith("(synthetic)") for each in samples] == [True] * 4
