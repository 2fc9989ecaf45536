import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from segssm.errors import InputError
from segssm.study import Study, training_dataset
from tests.study.helpers import PHOTO, box, save_photo

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX limits")


def test_kill_9_at_100_random_moments_loses_no_finished_save(tmp_path):
    # In a process of its own, which is light and has no threads, and so is safe to fork.
    command = [sys.executable, "-m", "tests.study.killing", str(tmp_path)]
    root = Path(__file__).parents[2]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    kills, saves = map(int, result.stdout.split())
    assert kills == 100
    assert saves >= 100


@contextmanager
def files_limited_to(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("room", [0, 3000, 20000], ids=["mask", "journal", "database"])
def test_a_full_disk_is_reported_and_the_save_can_be_repeated(study, room):
    study.masks.approve(1, box(4))
    with files_limited_to(room), pytest.raises(InputError, match=study.folder.name):
        study.masks.save_edit(1, box(5))
    assert study.case(1).status == "approved"
    assert np.array_equal(study.masks.load(1), box(4))
    assert study.masks.save_edit(1, box(6)).number == 2
    assert np.array_equal(study.masks.load(1), box(6))


def test_images_can_still_be_seen_on_a_full_disk(study):
    with files_limited_to(0):
        assert study.images.read(1).shape == PHOTO


@contextmanager
def read_only(folder):
    paths, user = [folder, *folder.rglob("*")], os.geteuid()
    for path in paths:
        path.chmod(0o555)
    os.seteuid(user or 65534)  # Permissions do not bind root.
    try:
        yield
    finally:
        os.seteuid(user)
        for path in paths:
            path.chmod(0o755)


def test_a_read_only_folder_is_reported_and_can_still_be_trained_on():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Study.create(folder / "study", kind="tongue") as study:
            study.add([save_photo(folder / "a.png")])
            study.masks.approve(1, box(4))
            with read_only(folder), pytest.raises(InputError, match="Permission denied"):
                study.masks.save_edit(1, box(5))
            assert np.array_equal(study.masks.load(1), box(4))
        with read_only(folder):
            with pytest.raises(InputError, match="for writing"):
                Study.open(study.folder)
            assert [case.part for case in training_dataset(study.folder).cases] == ["train"]
