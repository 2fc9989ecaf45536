import numpy as np
import pytest

from segssm.improve.effort import Effort, effort_by_model
from segssm.improve.ordering import most_useful_first
from segssm.study import Study
from tests.improve.studies import disc_study
from tests.study.helpers import SCAN, box, save_scan

SMALL, LARGE = box(5, shape=(48, 64)), box(10, shape=(48, 64))


@pytest.fixture
def fresh(tmp_path):
    with disc_study(tmp_path, approved=0, spare=6) as study:
        yield study


def test_each_model_answers_for_the_drafts_that_were_corrected(fresh):
    masks = fresh.masks
    for case in range(1, 7):
        masks.save_draft(case, SMALL, model="one")
    masks.approve(1)
    masks.approve(2, LARGE)
    masks.save_draft(3, LARGE, model="two")
    masks.approve(3)
    masks.save_imported(4, LARGE)
    masks.approve(4)
    masks.save_edit(5, LARGE)
    memo = {}
    expected = [Effort("one", 2, 1, pytest.approx(0.3)), Effort("two", 1, 1, 0)]
    assert effort_by_model(fresh, memo) == expected
    masks.approve(3, SMALL)
    assert effort_by_model(fresh, memo)[1] == Effort("two", 1, 0, pytest.approx(0.6))


def test_a_later_draft_takes_no_credit_for_a_slice_corrected_before_it(tmp_path):
    with Study.create(tmp_path / "ct", kind="ct") as study:
        study.add([save_scan(tmp_path / "scan.nii.gz")])
        mask = box(5, shape=SCAN)
        study.masks.save_draft(1, mask, model="one")
        mask[0] = box(10, shape=SCAN[1:])
        study.masks.approve(1, mask, slices=[0])
        study.masks.save_draft(1, box(7, shape=SCAN), model="two")
        study.masks.approve(1, slices=[1])
        assert effort_by_model(study) == [
            Effort("one", 1, 0, pytest.approx(0.6)),
            Effort("two", 1, 1, 0),
        ]


def test_the_current_models_least_sure_drafts_come_first(fresh):
    for case, model, doubt in ((1, "new", 0.9), (2, "old", 0.8), (4, "new", 0.1), (5, "new", 0.4)):
        fresh.masks.save_draft(case, SMALL, model=model, uncertainty=np.float32(doubt))
    fresh.masks.approve(1)
    assert [case.id for case in most_useful_first(fresh.cases(), "new")] == [5, 4, 2, 3, 6, 1]
