import os
import shutil

import numpy as np
import PIL.Image
import pytest

from segssm.errors import InputError, InputWarning
from segssm.io import read_image, read_mask
from segssm.study import ImageChanged, ImageMissing, Study, training_dataset
from tests.study.helpers import box, save_photo


def test_a_study_that_moves_with_its_images_finds_them(study, tmp_path):
    study.masks.approve(1, box())
    study.close()
    (tmp_path / "new").mkdir()
    for name in ("study", "photos"):
        (tmp_path / name).rename(tmp_path / "new" / name)
    assert training_dataset(tmp_path / "new/study").cases[0].image == tmp_path / "new/photos/a.png"
    Study.open(tmp_path / "new/study").close()
    (tmp_path / "new/study").rename(tmp_path / "alone")
    with Study.open(tmp_path / "alone") as moved:
        assert moved.images.missing() == []
        assert np.array_equal(moved.masks.load(1), box())


def test_relinking_goes_by_pixels_not_by_name(study, tmp_path):
    study.masks.approve(1, box())
    moved = (tmp_path / "photos").rename(tmp_path / "moved")
    with pytest.raises(ImageMissing, match=r"a\.png"):
        study.images.read(1)
    (moved / "a.png").rename(moved / "renamed.png")
    save_photo(moved / "a.png", seed=99)
    (moved / "c.png").unlink()
    assert study.images.relink(moved) == [1, 2]
    assert study.case(1).image.name == "renamed.png"
    assert study.images.missing() == [3]
    assert study.case(1).status == "approved"


def test_a_changed_image_is_noticed_and_not_trained_on(study):
    for case in (1, 2):
        study.masks.approve(case, box())
    os.utime(save_photo(study.case(1).image, seed=99), (1, 1))
    with pytest.raises(ImageChanged):
        study.images.read(1)
    with pytest.warns(InputWarning, match="a is left out"):
        assert [case.name for case in training_dataset(study.folder).cases] == ["b"]
    study.images.accept_change(1)
    study.images.read(1)
    assert study.case(1).status == "edited"


def test_a_copy_or_new_metadata_is_no_change(study):
    study.masks.approve(1, box())
    path = study.case(1).image
    PIL.Image.fromarray(read_image(path).pixels).save(path, dpi=(300, 300))
    study.images.read(1)
    assert study.case(1).status == "approved"


def test_an_image_of_another_size_starts_afresh_but_keeps_its_history(study):
    study.masks.approve(1, box())
    save_photo(study.case(1).image, shape=(10, 10))
    study.images.accept_change(1)
    assert study.case(1).status == "new"
    with pytest.raises(InputError, match="does not fit"):
        study.masks.restore(1, 1)
    assert study.masks.save_edit(1, box(shape=(10, 10))).number == 2
    assert np.array_equal(study.masks.load(1, 1), box())


@pytest.mark.parametrize("orientation", [3, 6])
def test_a_turned_photos_mask_reaches_training_upright(study, tmp_path, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.new("RGB", (20, 20), "red").save(tmp_path / "phone.jpg", exif=exif)
    (case,) = study.add([tmp_path / "phone.jpg"]).cases
    study.masks.approve(case, box(shape=(20, 20)))
    (found,) = training_dataset(study.folder).cases
    assert np.array_equal(read_mask(found.mask, like=read_image(found.image)), box(shape=(20, 20)))


def test_a_copied_project_uses_its_own_images(study, tmp_path):
    for name in ("study", "photos"):
        shutil.copytree(tmp_path / name, tmp_path / "copy" / name)
    with Study.open(tmp_path / "copy/study") as copy:
        assert copy.case(1).image == tmp_path / "copy/photos/a.png"


def test_a_dicom_series_is_one_case_that_survives_a_move(real_data, tmp_path):
    shutil.copytree(real_data / "as-published/ct/dicom", tmp_path / "old/series")
    with Study.create(tmp_path / "study", kind="ct") as study:
        (case,) = study.add([tmp_path / "old"]).cases
        mask = (study.images.read(case).pixels > 300).astype(np.uint8)
        study.masks.approve(case, mask)
        assert study.images.relink((tmp_path / "old").rename(tmp_path / "new")) == [case]
        (found,) = training_dataset(study.folder).cases
        image = read_image(found.image, series=found.series)
        assert np.array_equal(read_mask(found.mask, like=image), mask)
        sorted(found.image.iterdir())[0].unlink()
        with pytest.raises(InputError):
            study.images.read(case)
