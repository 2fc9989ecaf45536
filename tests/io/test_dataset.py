import json
import os

import numpy as np
import pytest

from segssm.errors import InputError, InputWarning
from segssm.io import find_images, read_dataset, read_image, read_mask, write_mask
from tests.io.samples import FILES, MASK, assert_itk_agrees, save_picture, touch


@pytest.mark.parametrize(
    ("image", "mask", "part"),
    [
        ("images/{}.jpg", "masks/{}.png", None),
        ("Images/{}.JPG", "Masks/{}_mask.png", None),
        ("{}.jpg", "masks/{}.png", None),
        ("{}.jpg", "{}_segmentation.png", None),
        ("{}.png", "{}_gt.png", None),
        ("Original/{}.tif", "Ground Truth/{}.tif", None),
        ("imagesTr/a_{}.nii.gz", "labelsTr/a_{}.nii.gz", None),
        ("imagesTr/a_{}_0000.nii.gz", "labelsTr/a_{}.nii.gz", None),
        ("imagesTs/a_{}_0000.png", "labelsTs/a_{}.png", "test"),
        ("images/IMG{}_0000.jpg", "masks/IMG{}_0000.png", None),
        ("train/images/{}.jpg", "train/masks/{}.png", "train"),
        ("images/valid/{}.jpg", "annotations/valid/{}.png", "val"),
        ("release/test_images/p/{}.jpg", "release/test_masks/p/{}.jpg.png", "test"),
        (
            "ISIC-2017_Test_v2_Data/{}.jpg",
            "ISIC-2017_Test_v2_Part1_GroundTruth/{}_segmentation.png",
            "test",
        ),
        (
            "ISIC2018_Task1-2_Training_Input/{}.jpg",
            "ISIC2018_Task1_Training_GroundTruth/{}_segmentation.png",
            "train",
        ),
        ("case_{}/imaging.nii.gz", "case_{}/segmentation.nii.gz", None),
        ("volume-{}.nii", "segmentation-{}.nii", None),
        ("img/img00{}.nii.gz", "label/label00{}.nii.gz", None),
        ("{}/images/a.png", "{}/masks/a.png", None),
        ("{}.nhdr", "{}.seg.nrrd", None),
        ("Polyp Segmentation/images/{}.jpg", "Polyp Segmentation/masks/{}.jpg", None),
        ("Polyp Segmentation/{}.jpg", "Polyp Segmentation/{}_mask.png", None),
    ],
)
def test_published_layouts(tmp_path, image, mask, part):
    pairs = [(image.format(number), mask.format(number)) for number in (1, 2, 10)]
    touch(tmp_path, *(name for pair in pairs for name in pair), image.format(11), mask.format(12))
    dataset = read_dataset(tmp_path)
    assert [(case.image, case.mask, case.part) for case in dataset.cases] == [
        (tmp_path / image, tmp_path / mask, part) for image, mask in pairs
    ]
    assert set(dataset.unpaired) == {tmp_path / image.format(11), tmp_path / mask.format(12)}


def test_masks_never_cross_between_parts(tmp_path):
    touch(
        tmp_path, "train/images/1.jpg", "train/masks/1.png", "val/images/1.jpg", "test/masks/1.png"
    )
    dataset = read_dataset(tmp_path)
    assert [case.name for case in dataset.cases] == ["train_1"]
    assert len(dataset.unpaired) == 2


@pytest.mark.parametrize("rival", ["images/a.png", "masks/a.tif"])
def test_a_doubtful_pair_is_not_made(tmp_path, rival):
    touch(tmp_path, "images/a.jpg", "masks/a.png", "images/b.jpg", "masks/b.png", rival)
    with pytest.warns(InputWarning, match="could be"):
        dataset = read_dataset(tmp_path)
    assert [case.name for case in dataset.cases] == ["b"]
    assert len(dataset.unpaired) == 3


def test_a_folder_without_pairs_says_what_it_found(tmp_path):
    with pytest.raises(InputError, match="found 2 images and 0 masks"):
        read_dataset(touch(tmp_path, "a.jpg", "b.jpg"))


def test_names_never_collide_on_any_system(tmp_path):
    names = ["a.jpg", "a.png", "a_jpg.bmp", "x/b.jpg", "y/B.jpg", "y/b.png", "x_b.jpg", "c.1.jpg"]
    cases = find_images([touch(tmp_path, *names)])
    assert len({case.name.casefold() for case in cases}) == len(names)
    assert "c.1" in {case.name for case in cases}
    assert [case.name for case in find_images([FILES / "same_stem"])] == ["a_jpg", "a_png"]


def test_an_image_given_twice_is_one_case():
    cases = find_images([FILES / "folder", FILES / "folder/../folder/case_2.jpg"])
    assert [case.name for case in cases] == ["case_1", "case_2", "case_10"]


def test_a_shell_pattern_gives_no_masks_or_litter():
    files = [file for file in (FILES / "folder").iterdir() if file.is_file()]
    assert {case.name for case in find_images(files)} == {"case_1", "case_2", "case_10"}


def test_photos_named_a_little_like_masks_are_still_cases(tmp_path):
    names = ["a.jpg", "a_label.jpg", "a_lesion.png", "anterior_seg.png", "Face masks/b.jpg"]
    assert len(find_images([touch(tmp_path, *names)])) == len(names)


def test_a_missing_input_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: there is no such"):
        find_images([tmp_path / "absent"])


def test_a_study_among_the_images_is_passed_over(tmp_path):
    touch(tmp_path, "a.jpg", "work/study.sqlite", "work/cache/a.png")
    assert [case.name for case in find_images([tmp_path])] == ["a"]


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_links_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, "elsewhere/a.jpg", "set/masks/a.png")
    (tmp_path / "set/images").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/again").symlink_to(tmp_path / "set")
    assert len(read_dataset(tmp_path / "set").cases) == 1


@pytest.mark.parametrize(
    "labels",
    [
        {"0": "background", "1": "liver", "2": "tumour"},
        {"background": 0, "liver": 1, "tumour": [2], "both": [1, 2]},
    ],
    ids=["Decathlon", "nnU-Net"],
)
def test_class_names(tmp_path, labels):
    touch(tmp_path, "imagesTr/a.nii.gz", "labelsTr/a.nii.gz")
    (tmp_path / "dataset.json").write_text(json.dumps({"labels": labels}))
    assert read_dataset(tmp_path).classes == {1: "liver", 2: "tumour"}


def test_masks_in_different_colours_are_not_merged(tmp_path):
    touch(tmp_path, "images/a.jpg", "images/b.jpg")
    for name in "ab":
        save_picture(tmp_path / f"masks/{name}.png", np.uint8([[0, 0, 0], [255, 0, 0]])[MASK])
    assert len(read_dataset(tmp_path).cases) == 2
    save_picture(tmp_path / "masks/b.png", np.uint8([[0, 0, 0], [0, 255, 0]])[MASK])
    with pytest.raises(InputError, match="drawn in"):
        read_dataset(tmp_path)


def test_palettes_numbered_afresh_in_each_file_are_refused(tmp_path):
    touch(tmp_path, "images/a.jpg", "images/b.jpg")
    save_picture(tmp_path / "masks/a.png", MASK, [(0, 0, 0), (0, 255, 0)])
    save_picture(tmp_path / "masks/b.png", 2 * MASK, [(0, 0, 0), (255, 0, 0), (0, 255, 0)])
    with pytest.raises(InputError, match="is label 2 here, but 1"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("name", "count"), [("isic", 3), ("clinicdb", 3), ("kvasir", 3), ("ct", 2)]
)
@pytest.mark.filterwarnings("error::segssm.errors.InputWarning")
def test_real_files_as_published(real_data, tmp_path, name, count):
    dataset = read_dataset(real_data / "as-published" / name)
    assert (len(dataset.cases), dataset.unpaired) == (count, [])
    for case in dataset.cases:
        image = read_image(case.image, series=case.series)
        mask = read_mask(case.mask, image)
        assert set(np.unique(mask)) == {0, 1}
        inside = image.pixels[mask == 1]
        if not image.is_volume:
            assert inside[:, 0].mean() > inside[:, 2].mean() + 5
            continue
        # The spleen is soft tissue, on the patient's left.
        assert 30 < np.median(inside) < 130 and inside.std() < 40
        assert np.argwhere(mask)[:, 2].mean() > mask.shape[2] / 2
        write_mask(tmp_path / f"{case.name}.nii.gz", mask, like=image)
        assert_itk_agrees(tmp_path / f"{case.name}.nii.gz", mask, image)
        if case.series:
            write_mask(tmp_path / "seg.dcm", mask, like=image)
            np.testing.assert_array_equal(read_mask(tmp_path / "seg.dcm", image), mask)
