"""NIfTI and NRRD as other programs write them."""

import tracemalloc

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK

from segssm.errors import InputError
from segssm.io import read_image, read_mask, write_mask
from segssm.io.limits import check_photo_size, check_volume_size
from tests.io.samples import CT, CT_LABELS, FILES, assert_itk_agrees

SOURCE = nibabel.load(FILES / "ct/ras.nii.gz")
VOXELS = np.asarray(SOURCE.dataobj)


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("dtype", [">i2", "<i4", ">f4", "<f8"])
def test_whole_numbers_of_any_type_become_int16(tmp_path, kind, dtype):
    header = kind.header_class(endianness=dtype[0])
    kind(VOXELS.astype(dtype), SOURCE.affine, header, dtype=dtype).to_filename(tmp_path / "a.nii")
    image = read_image(tmp_path / "a.nii")
    assert image.pixels.dtype == np.int16
    np.testing.assert_array_equal(image.pixels, CT)
    write_mask(tmp_path / "mask.nii", CT_LABELS, like=image)
    assert_itk_agrees(tmp_path / "mask.nii", CT_LABELS, image)


@pytest.mark.parametrize("offset", [0.25, 40_000])
def test_values_that_int16_cannot_hold_are_kept(tmp_path, offset):
    nibabel.Nifti1Image(VOXELS + np.float32(offset), SOURCE.affine).to_filename(tmp_path / "a.nii")
    np.testing.assert_array_equal(read_image(tmp_path / "a.nii").pixels, CT + np.float32(offset))


def test_a_detached_header_finds_its_data(tmp_path):
    SimpleITK.WriteImage(SimpleITK.ReadImage(str(FILES / "ct/las.nii")), str(tmp_path / "a.nhdr"))
    np.testing.assert_array_equal(read_image(tmp_path / "a.nhdr").pixels, CT)
    (tmp_path / "a.raw").unlink()
    with pytest.raises(InputError, match=r"a\.raw, is missing"):
        read_image(tmp_path / "a.nhdr")


def test_nrrd_space_and_units_are_honoured(tmp_path):
    header = {
        "space": "RAS",
        "space directions": SOURCE.affine[:3, :3].T / 10,
        "space origin": SOURCE.affine[:3, 3] / 10,
        "space units": ["cm"] * 3,
    }
    nrrd.write(str(tmp_path / "a.nrrd"), VOXELS, header)
    image = read_image(tmp_path / "a.nrrd")
    np.testing.assert_array_equal(image.pixels, CT)
    np.testing.assert_allclose(image.affine, read_image(FILES / "ct/lps.nrrd").affine, atol=1e-3)


def test_nrrd_without_a_space_is_refused(tmp_path):
    nrrd.write(str(tmp_path / "a.nrrd"), VOXELS, {"spacings": [1, 1, 1]})
    with pytest.raises(InputError, match="left and right are unknown"):
        read_image(tmp_path / "a.nrrd")


@pytest.mark.parametrize("name", ["ct/ras.nii.gz", "ct/lps.nrrd", "ct/las.nii"])
def test_a_file_without_its_last_bytes_is_refused(tmp_path, name):
    path = tmp_path / name[3:]
    path.write_bytes((FILES / name).read_bytes()[:-12])
    with pytest.raises(InputError):
        read_image(path)


@pytest.mark.parametrize(("value", "label"), [(255, 1), (6, 6), (0.8, 1)])
def test_only_full_scale_values_and_probabilities_become_one(tmp_path, value, label):
    voxels = (VOXELS > 0) * np.float32(value)
    nibabel.Nifti1Image(voxels, SOURCE.affine).to_filename(tmp_path / "a.nii")
    np.testing.assert_array_equal(read_mask(tmp_path / "a.nii"), (CT > 0) * label)


def test_a_scan_is_not_a_mask():
    with pytest.raises(InputError, match="labels must lie in"):
        read_mask(FILES / "ct/ras.nii.gz")


def test_limits_sit_above_real_use():
    check_photo_size(16320, 12240)
    check_volume_size((512, 512, 2000))
    with pytest.raises(InputError, match="past the limit"):
        check_volume_size((1024, 1024, 1025))


def test_huge_files_are_refused_from_their_headers(tmp_path):
    huge = tmp_path / "huge.nrrd"
    huge.write_bytes((FILES / "ct/lps.nrrd").read_bytes().replace(b"48 40 12", b"2000 2000 2000"))
    tracemalloc.start()
    try:
        for path in (huge, FILES / "broken/huge_header.nii.gz", FILES / "broken/huge_header.png"):
            with pytest.raises(InputError, match="past the limit"):
                read_image(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
