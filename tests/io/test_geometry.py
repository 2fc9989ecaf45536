"""Masks land in the same place in the patient, however their scan is stored."""

from dataclasses import replace

import nibabel
import numpy as np
import pytest
import SimpleITK
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from segssm.errors import InputError
from segssm.io import Image, read_image, read_mask, write_mask
from segssm.io.fingerprint import image_fingerprint
from tests.io.samples import AXIS_ORDERS, CT, CT_LABELS, FILES, assert_itk_agrees, save_reordered


@pytest.mark.parametrize("source", ["ct/lps.nii.gz", "ct/oblique.nii.gz"])
@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd"])
def test_all_48_axis_orders_read_alike_and_are_written_back_as_stored(tmp_path, source, suffix):
    original = read_image(FILES / source)
    for number, order in enumerate(AXIS_ORDERS):
        path = save_reordered(source, order, tmp_path / f"scan{number}.nii")
        if suffix == ".nrrd":
            SimpleITK.WriteImage(SimpleITK.ReadImage(str(path)), str(path.with_suffix(suffix)))
            path = path.with_suffix(suffix)
        image = read_image(path)
        assert image_fingerprint(image) == image_fingerprint(original)
        np.testing.assert_allclose(image.affine, original.affine, atol=1e-3)

        saved = tmp_path / f"mask{number}{suffix}"
        write_mask(saved, CT_LABELS, like=image)
        assert_itk_agrees(saved, CT_LABELS, original)
        scan, mask = (SimpleITK.ReadImage(str(each)) for each in (path, saved))
        assert mask.GetSize() == scan.GetSize()
        np.testing.assert_allclose(mask.GetDirection(), scan.GetDirection(), atol=1e-5)
        np.testing.assert_array_equal(read_mask(saved, original), CT_LABELS)


def test_all_48_axis_orders_give_one_prediction_in_patient_space(tmp_path):
    from segssm import load_model
    from tests.models import save_tiny_model

    save_tiny_model(tmp_path / "model.safetensors", window=(-160, 240))
    model = load_model(tmp_path / "model.safetensors", device="cpu")
    original = read_image(FILES / "ct/lps.nii.gz")
    expected = model.predict(original).mask
    # A mask that mirroring leaves alone would prove nothing.
    assert all((expected != np.flip(expected, axis)).any() for axis in range(3))
    for number, order in enumerate(AXIS_ORDERS):
        image = read_image(save_reordered("ct/lps.nii.gz", order, tmp_path / f"ct{number}.nii"))
        write_mask(tmp_path / f"{number}.nii.gz", model.predict(image).mask, like=image)
        assert_itk_agrees(tmp_path / f"{number}.nii.gz", expected, original)


@given(
    seed=st.integers(0, 2**32 - 1),
    shape=st.tuples(*[st.integers(1, 6)] * 3),
    suffix=st.sampled_from([".nii", ".nii.gz", ".NII.GZ", ".nrrd"]),
)
def test_any_grid_round_trips(tmp_path_factory, seed, shape, suffix):
    folder, random = tmp_path_factory.mktemp("grid"), np.random.default_rng(seed)
    steps = random.uniform(0.3, 5, 3) * random.choice([-1, 1], 3)
    turn = Rotation.random(random_state=random).as_matrix()
    affine = nibabel.affines.from_matvec(turn * steps, random.uniform(-500, 500, 3))
    stored = random.integers(1, 255, shape).astype(np.int16)
    nibabel.Nifti1Image(stored, affine).to_filename(folder / "scan.nii")
    image = read_image(folder / "scan.nii")
    write_mask(folder / f"mask{suffix}", image.pixels, like=image)
    np.testing.assert_array_equal(read_mask(folder / f"mask{suffix}", image), image.pixels)
    saved = SimpleITK.ReadImage(str(folder / f"mask{suffix}"))
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(saved).T, stored)
    assert_itk_agrees(folder / f"mask{suffix}", image.pixels, image)


@pytest.mark.parametrize(
    "name", ["ct/metres.nii.gz", "ct/scaled.nii.gz", "ct/qform_only.nii.gz", "dicom/clean"]
)
@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd"])
def test_masks_of_awkward_scans_line_up(tmp_path, name, suffix):
    image = read_image(FILES / name)
    write_mask(tmp_path / f"mask{suffix}", CT_LABELS, like=image)
    assert_itk_agrees(tmp_path / f"mask{suffix}", CT_LABELS, image)


def test_a_tilted_scan_keeps_its_shear_and_its_true_volume(tmp_path):
    image = read_image(FILES / "dicom/gantry_tilt")
    assert np.prod(image.spacing) == pytest.approx(abs(np.linalg.det(image.affine)))
    for name in ("mask.nii.gz", "mask.nrrd", "mask.dcm"):
        write_mask(tmp_path / name, CT_LABELS, like=image)
        np.testing.assert_array_equal(read_mask(tmp_path / name, image), CT_LABELS)


def test_itk_lays_a_tilted_scans_mask_on_its_own_reading_of_the_series(tmp_path):
    folder = FILES / "dicom/gantry_tilt"
    scan = SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    write_mask(tmp_path / "mask.nii.gz", CT_LABELS, like=read_image(folder))
    mask = SimpleITK.ReadImage(str(tmp_path / "mask.nii.gz"))
    assert mask.IsSameImageGeometryAs(scan, 1e-3, 1e-3)
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(mask), CT_LABELS)


def test_a_mask_cropped_to_its_labels_is_put_back(tmp_path):
    image = read_image(FILES / "ct/ras.nii.gz")
    start = np.argwhere(CT_LABELS).min(axis=0)
    piece = CT_LABELS[start[0] :, start[1] :, start[2] :]
    affine = image.affine @ nibabel.affines.from_matvec(np.eye(3), start)
    write_mask(tmp_path / "piece.nrrd", piece, like=replace(image, pixels=piece, affine=affine))
    assert piece.shape != image.shape
    np.testing.assert_array_equal(read_mask(tmp_path / "piece.nrrd", image), CT_LABELS)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0.5), (1, 1), (1.05, 0)])
def test_a_mask_on_another_grid_is_refused(tmp_path, scale, shift):
    image = read_image(FILES / "ct/ras.nii.gz")
    moved = image.affine @ nibabel.affines.from_matvec(np.eye(3) * scale, [0, shift, 0])
    write_mask(tmp_path / "mask.nii", CT_LABELS, like=Image(CT, affine=moved))
    with pytest.raises(InputError, match="does not lie on the grid"):
        read_mask(tmp_path / "mask.nii", image)
