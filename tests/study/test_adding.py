import numpy as np
import pytest

from segssm.errors import InputError
from segssm.study import Study, groups_from_folders, groups_from_pattern, groups_from_table
from tests.study.helpers import box, save_labels, save_photo


def test_adding_reads_no_pixels_and_keeps_names_apart(study, tmp_path, monkeypatch):
    monkeypatch.setattr("segssm.study.images.read_image", None)
    save_photo(tmp_path / "more" / "A.png")
    added = study.add([tmp_path / "more", tmp_path / "photos"])
    assert (added.cases, added.known) == ([4], 3)
    assert len({case.name.casefold() for case in study.cases()}) == 4


def test_masks_come_in_unapproved_and_bad_ones_are_named(tmp_path):
    masks = {"good": box(label=255), "small": box(shape=(9, 9)), "strange": box(label=9)}
    for name, mask in masks.items():
        save_photo(tmp_path / "data/images" / f"{name}.png")
        save_labels(tmp_path / "data/masks" / f"{name}.png", mask)
    with Study.create(tmp_path / "study", kind="ct", classes={6: "liver"}) as study:
        added = study.add([tmp_path / "data"])
        assert [case.status for case in study.cases()] == ["edited", "new", "new"]
        assert np.array_equal(study.masks.load(1), box(label=6))
        assert ["small.png" in added.problems[0], "strange.png" in added.problems[1]] == [True] * 2
        assert study.approved() == []

        study.masks.save_edit(1, box(8, label=6))
        study.set_class("vessel", 9)
        assert study.add([tmp_path / "data"]).masks == 1
        assert np.array_equal(study.masks.load(1), box(8, label=6))


def test_a_study_among_its_images_does_not_add_its_own_files(tmp_path):
    save_photo(tmp_path / "0001.png")
    with Study.create(tmp_path / "study", kind="tongue") as study:
        study.add([tmp_path])
        study.masks.save_draft(1, box(), model="m")
        save_photo(study.cache / "thumbnail.png")
        added = study.add([tmp_path])
        assert (added.cases, added.masks) == ([], 0)


def test_a_folder_without_images_is_named(study, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="empty"):
        study.add([tmp_path / "empty"])


@pytest.fixture
def visits(tmp_path):
    with Study.create(tmp_path / "visit study", kind="dermoscopy") as study:
        for name in ("ann/2020/P1_left_1.png", "ann/2021/P1_2.png", "bob/P22_1.png", "loose.png"):
            study.add([save_photo(tmp_path / "visits" / name)])
        return study.cases()


def test_groups_from_folders(visits):
    assert groups_from_folders(visits) == {1: "ann", 2: "ann", 3: "bob"}


def test_groups_from_a_pattern(visits):
    assert groups_from_pattern(visits, "{group}_*") == {1: "P1", 2: "P1", 3: "P22"}
    assert groups_from_pattern(visits, "*_{group}") == {1: "1", 2: "2", 3: "1"}
    assert groups_from_pattern(visits, "({group}") == {}
    with pytest.raises(InputError, match="exactly once"):
        groups_from_pattern(visits, "P*")


def test_groups_from_a_table(visits, tmp_path):
    (tmp_path / "list.csv").write_text("case,group\nP1_2,x\nloose.png,y\n")
    assert groups_from_table(visits, tmp_path / "list.csv") == {2: "x", 4: "y"}
