import shutil
import sys

import highdicom
import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom.uid import EnhancedCTImageStorage, ImplicitVRLittleEndian, JPEGLSLossless, RLELossless

from segssm.errors import InputError, InputWarning
from segssm.io import find_images, list_series, mask_suffix, read_image, read_mask, write_mask
from tests.io.samples import (
    CT,
    CT_LABELS,
    FILES,
    PHOTO,
    clean_slices,
    save_dicom_photo,
    save_slices,
)

AFFINE = read_image(FILES / "ct/lps.nii.gz").affine


def assert_is_reference(image):
    np.testing.assert_array_equal(image.pixels, CT)
    np.testing.assert_allclose(image.affine, AFFINE, atol=1e-3)


def item(**fields):
    dataset = pydicom.Dataset()
    dataset.update(fields)
    return [dataset]


def save_enhanced(path):
    slices = clean_slices()
    slices = slices[1::2] + slices[::2]
    whole = clean_slices()[0]
    whole.SOPClassUID = whole.file_meta.MediaStorageSOPClassUID = EnhancedCTImageStorage
    whole.NumberOfFrames = len(slices)
    whole.PixelData = b"".join(each.PixelData for each in slices)
    whole.SharedFunctionalGroupsSequence = item(
        PixelMeasuresSequence=item(PixelSpacing=whole.PixelSpacing, SliceThickness=5),
        PlaneOrientationSequence=item(ImageOrientationPatient=whole.ImageOrientationPatient),
        PixelValueTransformationSequence=item(
            RescaleSlope=whole.RescaleSlope, RescaleIntercept=whole.RescaleIntercept
        ),
    )
    whole.PerFrameFunctionalGroupsSequence = [
        item(PlanePositionSequence=item(ImagePositionPatient=each.ImagePositionPatient))[0]
        for each in slices
    ]
    del whole.ImagePositionPatient, whole.ImageOrientationPatient, whole.PixelSpacing
    del whole.RescaleSlope, whole.RescaleIntercept
    whole.save_as(path)
    return path


def test_each_series_of_a_mixed_folder_is_a_case():
    folder = FILES / "dicom/mixed"
    cases = find_images([folder])
    assert sorted(len(read_image(case.image, series=case.series).pixels) for case in cases) == [
        5,
        12,
    ]
    assert len({case.name for case in cases}) == 2
    assert {mask_suffix(case) for case in cases} == {".nii.gz"}
    assert [series.slices for series in list_series(folder)] == [12, 5]
    with pytest.raises(InputError, match=r"no DICOM series 1\.2\.3"):
        read_image(folder, series="1.2.3")


def test_equal_series_are_never_chosen_between(tmp_path):
    save_slices(tmp_path, clean_slices())
    save_slices(tmp_path, clean_slices(), "B", SeriesInstanceUID="1.2.3")
    with pytest.raises(InputError, match="2 series, so choose one"):
        read_image(tmp_path)


def test_slices_named_one_by_one_are_one_case():
    files = sorted((FILES / "dicom/clean").iterdir())
    assert find_images(files) == find_images(files[:1]) == find_images([FILES / "dicom/clean"])
    assert_is_reference(read_image(files[0]))


def test_cases_take_their_group_from_the_patient(tmp_path):
    for visit, patient in (("a", "P1"), ("b", "P1"), ("c", "")):
        save_slices(tmp_path / visit / "DICOM", clean_slices(), PatientID=patient)
    save_dicom_photo(tmp_path / "skin.dcm", PHOTO, "RGB", 8, PatientID="P2")
    cases = find_images([tmp_path])
    groups = {"skin": "P2", "a_DICOM": "P1", "b_DICOM": "P1", "c_DICOM": None}
    assert {case.name: case.group for case in cases} == groups
    assert mask_suffix(cases[0]) == ".png"
    assert_is_reference(read_image(tmp_path / "a"))


def test_enhanced_multi_frame(tmp_path):
    (case,) = find_images([save_enhanced(tmp_path / "enhanced.dcm").parent])
    assert (case.name, mask_suffix(case)) == ("enhanced", ".nii.gz")
    assert_is_reference(read_image(case.image, series=case.series))


def test_old_files_without_a_preamble(tmp_path):
    for index, each in enumerate(clean_slices()):
        each.preamble = None
        del each.file_meta
        each.save_as(tmp_path / f"{index}", implicit_vr=True, little_endian=True)
    assert_is_reference(read_image(tmp_path))


@pytest.mark.parametrize("syntax", [RLELossless, ImplicitVRLittleEndian])
def test_other_transfer_syntaxes(tmp_path, syntax):
    slices = clean_slices()
    for each in slices:
        if syntax.is_compressed:
            each.compress(syntax)
        each.file_meta.TransferSyntaxUID = syntax
    assert_is_reference(read_image(save_slices(tmp_path, slices)))


@pytest.mark.parametrize("predictor", [1, 6])
def test_lossless_jpeg_with_negative_values(tmp_path, predictor):
    slices = clean_slices()
    for each, plane in zip(slices, CT.astype(np.int16), strict=True):
        data = imagecodecs.jpeg8_encode(
            plane.view(np.uint16), lossless=True, predictor=predictor, bitspersample=16
        )
        each.PixelData = pydicom.encaps.encapsulate([bytes(data)])
        each.file_meta.TransferSyntaxUID = pydicom.uid.JPEGLossless
    signed = {"PixelRepresentation": 1, "BitsStored": 16, "HighBit": 15}
    save_slices(tmp_path, slices, RescaleSlope=1, RescaleIntercept=0, **signed)
    assert_is_reference(read_image(tmp_path))


@pytest.mark.parametrize("bits", [12, 16])
def test_jpeg_ls_with_negative_values(tmp_path, bits):
    slices = clean_slices()
    for each, plane in zip(slices, CT.astype(np.int16), strict=True):
        each.set_pixel_data(plane, "MONOCHROME2", bits, generate_instance_uid=False)
        each.compress(JPEGLSLossless)
    save_slices(tmp_path, slices, RescaleSlope=1, RescaleIntercept=0)
    assert_is_reference(read_image(tmp_path))


@pytest.mark.parametrize("by_plane", [False, True])
def test_a_jpeg_ls_photo_keeps_its_colours(tmp_path, by_plane):
    path = save_dicom_photo(tmp_path / "a.dcm", PHOTO, "RGB", 8)
    dataset = pydicom.dcmread(path)
    if by_plane:
        dataset.PixelData, dataset.PlanarConfiguration = PHOTO.transpose(2, 0, 1).tobytes(), 1
    dataset.compress(JPEGLSLossless)
    dataset.save_as(path)
    np.testing.assert_array_equal(read_image(path).pixels, PHOTO)


@pytest.mark.parametrize("name", ["jpeg_lossless", "jpeg2000", "jpeg_ls"])
def test_a_damaged_compressed_slice_is_named(tmp_path, name):
    path = next(shutil.copytree(FILES / "dicom" / name, tmp_path / name).iterdir())
    data = bytearray(path.read_bytes())
    start = data.index(b"\xe0\x7f\x10\0") + 36
    data[start : start + 24] = bytes(24)
    path.write_bytes(data)
    with pytest.raises(InputError, match=path.name):
        read_image(path.parent)


def test_monochrome1_does_not_change_hounsfield_units(tmp_path):
    save_slices(tmp_path, clean_slices(), PhotometricInterpretation="MONOCHROME1")
    assert_is_reference(read_image(tmp_path))


def test_a_fractional_rescale_is_kept(tmp_path):
    slices = clean_slices()
    slices[5].RescaleIntercept += 0.5
    pixels = read_image(save_slices(tmp_path, slices)).pixels
    np.testing.assert_array_equal((pixels - CT).mean((1, 2)), np.eye(12)[5] / 2)


def test_a_copied_slice_counts_once(tmp_path):
    shutil.copy(save_slices(tmp_path, clean_slices()) / "IM3.dcm", tmp_path / "IM3 copy.dcm")
    assert_is_reference(read_image(tmp_path))


def test_a_damaged_end_slice_is_not_passed_over(tmp_path):
    last = save_slices(tmp_path, clean_slices()) / "IM11.dcm"
    whole = last.read_bytes()
    last.write_bytes(whole[: whole.index(b"\x28\0\x02\0")])
    with pytest.raises(InputError, match=r"IM11\.dcm is damaged"):
        read_image(tmp_path)
    last.write_bytes(b"")
    with pytest.warns(InputWarning, match=r"IM11\.dcm is damaged"):
        read_image(tmp_path)


def test_other_modalities_are_not_taken_for_ct(tmp_path):
    with pytest.warns(InputWarning, match="MR, so its values are not HU"):
        read_image(save_slices(tmp_path, clean_slices(), Modality="MR"))


def test_a_huge_series_is_refused_before_decoding(tmp_path):
    with pytest.raises(InputError, match="past the limit"):
        read_image(save_slices(tmp_path, clean_slices(), Rows=30000, Columns=30000))


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize("window", [{}, {"WindowCenter": [2048, 9], "WindowWidth": [4096, 9]}])
def test_grey_photos_look_as_in_a_viewer(tmp_path, photometric, window):
    grey = PHOTO[..., 1]
    stored = ((255 - grey if photometric == "MONOCHROME1" else grey) * (4095 / 255)).astype("u2")
    path = save_dicom_photo(tmp_path / "a.dcm", stored, photometric, 12, **window)
    assert np.abs(read_image(path).pixels[..., 0].astype(int) - grey).max() <= 1


def test_a_video_is_refused(tmp_path):
    with pytest.raises(InputError, match="2 frames"):
        read_image(save_dicom_photo(tmp_path / "a.dcm", np.stack([PHOTO] * 2), "RGB", 8))


@pytest.mark.parametrize("source", ["clean", "no_frame_of_reference", "enhanced"])
def test_segmentations_lie_where_highdicom_finds_them(tmp_path, source):
    path = save_enhanced(tmp_path / "ct.dcm") if source == "enhanced" else FILES / "dicom" / source
    image = read_image(path)
    mask = np.array([0, 6, 2], np.uint8)[CT_LABELS]
    write_mask(tmp_path / "out.dcm", mask, like=image, classes={2: "Milz ä", 6: "肝脏"})
    np.testing.assert_array_equal(read_mask(tmp_path / "out.dcm", image), mask)

    saved = highdicom.seg.segread(tmp_path / "out.dcm")
    assert [segment.SegmentLabel for segment in saved.SegmentSequence] == ["Milz ä", "肝脏"]
    volume = saved.get_volume(combine_segments=True)
    indices = np.argwhere(volume.array)
    points = volume.map_indices_to_reference(indices)
    ours = np.rint(np.c_[points, np.ones(len(points))] @ np.linalg.inv(AFFINE).T).astype(int)
    assert len(indices) == np.count_nonzero(mask)
    np.testing.assert_array_equal(
        mask[tuple(ours.T[:3])], np.array([0, 2, 6])[volume.array[tuple(indices.T)]]
    )


def test_an_empty_segmentation_round_trips_and_pairs_with_its_series(tmp_path):
    image = read_image(save_slices(tmp_path / "ct", clean_slices()))
    write_mask(tmp_path / "drawn.dcm", np.zeros(image.shape, np.uint8), like=image)
    (case,) = find_images([tmp_path])
    assert not read_mask(case.mask, image).any()


def test_a_segmentation_without_highdicom_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "highdicom", None)
    with pytest.raises(InputError, match="pip install highdicom"):
        write_mask(tmp_path / "a.dcm", CT_LABELS, like=read_image(FILES / "dicom/clean"))
    assert not list(tmp_path.iterdir())


def test_a_segmentation_needs_dicom_sources(tmp_path):
    with pytest.raises(InputError, match="read from DICOM"):
        write_mask(tmp_path / "a.dcm", CT_LABELS, like=read_image(FILES / "ct/lps.nrrd"))
    assert not list(tmp_path.iterdir())
