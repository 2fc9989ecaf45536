import json

import pytest

from segssm.errors import InputError
from segssm.fit.sources import load_source
from segssm.fit.splits import select_cases
from tests.fit.toys import write_dataset


@pytest.fixture
def record(tmp_path):
    parts = {"train": ["doe000"], "val": [], "test": ["doe003", "doe004"]}
    (tmp_path / "split.json").write_text(json.dumps({"discs": parts}))
    return tmp_path / "split.json"


@pytest.mark.parametrize("form", ["{0}:test", "{0}", "{0.parent}:test"])
def test_a_recorded_part_is_selected(discs, record, form):
    cases = select_cases(load_source(discs), form.format(record))
    assert [case.name for case in cases] == ["doe003", "doe004"]


def test_a_renamed_dataset_is_recognised_by_its_cases(discs, record):
    moved = load_source(discs.rename(discs.with_name("moved")))
    assert len(select_cases(moved, f"{record}:test")) == 2


def test_a_datasets_own_part_is_selected(tmp_path):
    write_dataset(tmp_path / "set" / "train", 3)
    write_dataset(tmp_path / "set" / "test", 2, first=3)
    assert len(select_cases(load_source(tmp_path / "set"), "test")) == 2


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("test", "no test part of its own"),
        ("tset", "expected train, val, test"),
        ("{0}:val", "no val cases"),
        ("{0}x:val", "does not exist"),
        ("{0.parent}/discs/groups.csv:val", "not a split"),
    ],
)
def test_a_bad_choice_is_explained(discs, record, form, message):
    with pytest.raises(InputError, match=message):
        select_cases(load_source(discs), form.format(record))


def test_a_missing_case_is_not_passed_over(discs, record):
    (discs / "masks" / "doe004.png").unlink()
    with pytest.raises(InputError, match="doe004"):
        select_cases(load_source(discs), f"{record}:test")
