"""Every awkward file in tests/files behaves as expected.json says."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest

from segssm.errors import InputError, InputWarning
from segssm.io import find_images, read_image, read_mask, read_thumbnail

FILES = Path(__file__).parents[1] / "files"
EXPECTED = json.loads((FILES / "expected.json").read_text(encoding="utf-8"))["files"]
# Of the files that may be read or refused, the one whose classes cannot be known.
REFUSED_BY_CHOICE = {"masks/multiclass_rgb.png"}
DOUBTFUL = {
    "masks/stored_orientation_for_exif6.png",
    "ct/qform_sform_disagree.nii.gz",
    "dicom/mixed",
}


def names(*, refused):
    return [
        name
        for name, entry in EXPECTED.items()
        if entry["kind"] != "litter"
        and (entry["expect"] == "refuse" or name in REFUSED_BY_CHOICE) == refused
    ]


def read(name):
    entry = EXPECTED[name]
    if entry["kind"] in ("photo", "ct"):
        return read_image(FILES / name)
    return read_mask(FILES / name, read_image(FILES / entry["pair"]) if "pair" in entry else None)


@pytest.mark.parametrize("name", names(refused=False))
def test_reads_as_the_reference(name):
    entry = EXPECTED[name]
    reference, tolerance = np.load(FILES / entry["reference"]), entry["tolerance"]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = read(name)
    assert any(each.category is InputWarning for each in caught) == (name in DOUBTFUL)
    values = getattr(result, "pixels", result)
    assert values.shape == reference.shape
    assert values.dtype == (np.int16 if entry["kind"] == "ct" else np.uint8)
    assert values.flags.c_contiguous and values.flags.writeable
    if entry["kind"] == "photo":
        assert np.abs(values.astype(int) - reference).mean() <= tolerance["mean_abs"]
    elif entry.get("up_to_renumbering"):
        pairs = set(zip(values.ravel(), reference.ravel(), strict=True))
        assert len(pairs) == len(np.unique(values)) == len(np.unique(reference))
    else:
        assert np.count_nonzero(values != reference) <= tolerance.get("wrong_pixels", 0)
    if entry["kind"] == "ct":
        corners = np.array([[0, 0, 0, 1], [*np.subtract(values.shape, 1), 1]]).T
        error = (result.affine - entry["affine_lps"]) @ corners
        assert np.abs(error).max() <= tolerance["position_mm"]


@pytest.mark.parametrize("name", names(refused=True))
def test_is_refused_in_one_line_that_names_it(name):
    with pytest.raises(InputError) as refusal:
        read(name)
    assert str(refusal.value).startswith(str(FILES / name))
    assert "\n" not in str(refusal.value)


def test_litter_and_masks_are_not_cases():
    assert all((FILES / name).exists() for name in EXPECTED)
    cases = find_images([FILES / "folder"])
    assert [case.image.name for case in cases] == ["case_1.jpg", "case_2.jpg", "case_10.jpg"]
    assert [case.mask for case in cases] == [FILES / "folder/case_1_segmentation.png", None, None]


@pytest.mark.parametrize(
    "name", ["photos/exif6.jpg", "photos/IMG_0006.HEIC", "dicom/photo_ybr.dcm"]
)
def test_thumbnails_are_upright(name):
    reference = np.load(FILES / "reference/photo.npy").reshape(24, 4, 32, 4, 3).mean((1, 3))
    assert np.abs(read_thumbnail(FILES / name, 32) - reference).mean() < 4


def test_a_scan_has_one_thumbnail_in_every_format():
    first, *others = (
        read_thumbnail(FILES / name) for name in ("ct/ras.nii.gz", "ct/lps.nrrd", "dicom/clean")
    )
    assert first.shape == (40, 48, 3) and first.any()
    assert all(np.array_equal(first, other) for other in others)
