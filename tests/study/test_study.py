import subprocess
import sys

import pytest

from segssm.errors import InputError
from segssm.study import Study, StudyLocked, is_study, recent, recent_studies, remember_study
from tests.study.helpers import box


def test_everything_is_there_after_reopening(study):
    study.set_groups({1: " O'Neill; DROP TABLE cases ", 2: ""})
    study.set_note(2, "毛 <b>hair</b>")
    study.mark(2, "flagged")
    study.masks.approve(1, box())
    study.last_case = 2
    assert study.set_class("scar") == 2
    study.close()
    with Study.open(study.folder) as again:
        assert [(c.name, c.status, c.group, c.note) for c in again.cases()] == [
            ("a", "approved", "O'Neill; DROP TABLE cases", ""),
            ("b", "flagged", None, "毛 <b>hair</b>"),
            ("c", "new", None, ""),
        ]
        assert (again.kind, again.last_case) == ("dermoscopy", 2)
        assert again.classes == {1: "lesion", 2: "scar"}


def test_a_second_writer_is_refused_but_a_reader_sees_new_work(study):
    with pytest.raises(StudyLocked, match="another window"):
        Study.open(study.folder)
    with Study.open(study.folder, read_only=True) as reader:
        study.masks.approve(1, box())
        assert reader.counts()["approved"] == 1
        assert reader.images.read(2).shape == box().shape
        with pytest.raises(InputError, match="read-only"):
            reader.masks.save_edit(1, box(9))
    with pytest.raises(StudyLocked):
        Study.open(study.folder)


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_damaged_database_is_named(tmp_path, content):
    (tmp_path / "study.sqlite").write_bytes(content)
    with pytest.raises(InputError, match=tmp_path.name):
        Study.open(tmp_path)


def test_creating_never_takes_over_a_folder(study, tmp_path):
    with pytest.raises(InputError, match="already"):
        Study.create(study.folder, kind="ct")
    with pytest.raises(InputError, match="empty"):
        Study.create(tmp_path / "photos", kind="ct")
    assert not is_study(tmp_path / "photos")


@pytest.mark.parametrize("classes", [["a", "A"], [" "], {0: "a"}, {256: "a"}, ["Background"]])
def test_bad_classes_are_refused(tmp_path, classes):
    with pytest.raises(InputError):
        Study.create(tmp_path / "new", kind="ct", classes=classes)
    assert not (tmp_path / "new").exists()


def test_recent_studies_are_latest_first_and_still_there(study, ct, tmp_path, monkeypatch):
    monkeypatch.setattr(recent, "_file", lambda: tmp_path / "state" / "recent.json")
    assert recent_studies() == []
    for folder in (study.folder, ct.folder, tmp_path / "gone", study.folder):
        remember_study(folder)
    assert recent_studies() == [study.folder, ct.folder]


def test_studies_need_no_torch():
    code = "import sys, segssm.study; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
