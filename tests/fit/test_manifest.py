import shutil

import pytest

from segssm.errors import InputError
from segssm.fit.manifest import FILE_NAME, write_manifest
from segssm.fit.sources import load_source
from segssm.io import Case, Dataset


def test_a_listed_folder_can_move_and_keeps_what_folder_names_cannot_say(tmp_path):
    # A file name need not be valid Unicode.
    image, folder = tmp_path / "caf\udce9 ü.dcm", tmp_path / "here"

    def dataset(where):
        case = Case("a", image, where / "a.nii.gz", "patient", "val", "1.2.3", (4, 5))
        return Dataset("study", [case], classes={6: "liver"})

    write_manifest(folder, dataset(folder))
    moved = shutil.move(folder, tmp_path / "there")
    assert load_source(moved) == dataset(moved)


def test_a_damaged_list_is_named(tmp_path):
    (tmp_path / FILE_NAME).write_text('{"name": ')
    with pytest.raises(InputError, match=FILE_NAME):
        load_source(tmp_path)
