import shutil
from pathlib import Path

import nrrd
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from segssm.errors import InputError
from segssm.io import find_images, read_image, read_mask, write_mask
from segssm.io.atomic import atomic_write
from segssm.io.palette import label_colour
from tests.io.samples import CT_LABELS, FILES, MASK


@given(
    mask=arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12)),
    suffix=st.sampled_from([".png", ".tif", ".TIFF"]),
)
def test_any_labels_round_trip(tmp_path_factory, mask, suffix):
    path = tmp_path_factory.mktemp("mask") / f"a{suffix}"
    write_mask(path, mask)
    np.testing.assert_array_equal(read_mask(path), mask)
    with PIL.Image.open(path) as picture:
        np.testing.assert_array_equal(picture, mask)


def test_every_label_has_a_colour_of_its_own():
    assert len({label_colour(label) for label in range(256)}) == 256


def test_a_mask_is_replaced_only_when_asked(tmp_path):
    path = shutil.copy(FILES / "masks/zero_255.png", tmp_path)
    with pytest.raises(InputError, match="--overwrite"):
        write_mask(path, 2 * MASK)
    assert read_mask(path).max() == 1
    write_mask(path, 2 * MASK, overwrite=True)
    assert read_mask(path).max() == 2


@pytest.mark.parametrize(
    ("source", "like"),
    [
        ("photos/plain.png", None),
        ("photos/plain.png", "photos/plain.jpg"),
        ("photos/grey.png", "photos/plain.jpg"),
        ("photos/palette.png", "photos/plain.jpg"),
        ("ct/ras.nii.gz", None),
        ("ct/ras.nii.gz", "dicom/clean"),
    ],
)
def test_an_image_is_never_replaced(tmp_path, source, like):
    path = tmp_path / source.split("/")[1]
    shutil.copy(FILES / source, path)
    image = read_image(FILES / like if like else path)
    with pytest.raises(InputError, match="never replaced"):
        write_mask(path, np.zeros(image.shape), like=image, overwrite=True)
    assert path.read_bytes() == (FILES / source).read_bytes()


@pytest.mark.parametrize(
    ("name", "mask", "like", "cause"),
    [
        ("a.jpg", MASK, None, r"must end in \.png"),
        ("a.png", CT_LABELS, "ct/lps.nrrd", r"must end in \.nii"),
        ("a.nii", CT_LABELS, None, "needs its scan"),
        ("a.png", MASK.T, "photos/plain.png", "but its image is"),
        ("a.png", MASK * 0.5, None, "whole numbers"),
        ("a.png", MASK * np.int32(256), None, "whole numbers"),
    ],
)
def test_what_cannot_be_saved_faithfully_is_refused(tmp_path, name, mask, like, cause):
    with pytest.raises(InputError, match=cause):
        write_mask(tmp_path / name, mask, like=like and read_image(FILES / like))
    assert not list(tmp_path.iterdir())


def test_a_name_that_itk_would_confuse_with_the_scan_is_refused(tmp_path):
    scan = read_image(shutil.copy(FILES / "ct/las.nii", tmp_path))
    with pytest.raises(InputError, match=r"would open las\.nii in its place"):
        write_mask(tmp_path / "las.nii.gz", CT_LABELS, like=scan)


def test_saved_masks_are_never_listed_as_images(tmp_path):
    for name in ("a.png", "b.tif"):
        write_mask(tmp_path / name, np.random.default_rng(0).integers(0, 9, (200, 200)))
    for name in ("c.nii.gz", "d.nrrd", "e.dcm", "f.nii"):
        write_mask(tmp_path / name, CT_LABELS, like=read_image(FILES / "dicom/clean"))
    assert find_images([tmp_path]) == []


def test_nrrd_names_its_segments_for_slicer(tmp_path):
    scan = read_image(FILES / "ct/lps.nrrd")
    write_mask(tmp_path / "a.seg.nrrd", CT_LABELS, like=scan, classes={2: "left\n\nkidney"})
    header = nrrd.read_header(str(tmp_path / "a.seg.nrrd"))
    assert (header["Segment0_Name"], header["Segment0_LabelValue"]) == ("left kidney", "2")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(OSError, match="disk full"), atomic_write(path) as temporary:
        temporary.write_text("ne")
        raise OSError("disk full")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_file_that_windows_holds_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], Path.replace

    def held(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held)
    write_mask(tmp_path / "a.png", MASK)
    np.testing.assert_array_equal(read_mask(tmp_path / "a.png"), MASK)
