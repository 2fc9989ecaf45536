from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from segssm.errors import InputError
from segssm.io import read_mask
from tests.study.helpers import SCAN, box, save_labels


def test_a_case_goes_from_new_to_approved_and_an_edit_clears_that(study):
    masks, statuses = study.masks, [study.case(1).status]
    assert masks.load(1) is None
    for step in (
        lambda: masks.save_draft(1, box(4), model="m", uncertainty=np.float32(0.25)),
        lambda: masks.save_edit(1, box(5)),
        lambda: masks.approve(1),
        lambda: masks.save_edit(1, box(5)),
        lambda: masks.save_edit(1, box(6)),
    ):
        step()
        statuses.append(study.case(1).status)
    assert statuses == ["new", "draft", "edited", "approved", "approved", "edited"]
    assert study.case(1).uncertainty == 0.25
    assert [(r.number, r.kind, r.author, r.model) for r in masks.history(1)] == [
        (1, "draft", "reader", "m"),
        (2, "edited", "reader", "m"),
        (3, "edited", "reader", "m"),
    ]


def test_revisions_are_ordinary_files_and_can_be_restored(study):
    for size in (4, 5):
        study.masks.save_edit(1, box(size))
    assert study.masks.restore(1, 1).number == 3
    assert np.array_equal(study.masks.load(1), box(4))
    assert np.array_equal(read_mask(study.masks.files(1, 2)[0]), box(5))


@pytest.mark.parametrize("work", ["edit", "erase", "approve", "nothing", "import", "restore"])
def test_a_draft_never_replaces_hand_work(study, work):
    masks = study.masks
    masks.save_draft(1, box(3), model="oldest")
    masks.save_draft(1, box(4), model="old")
    {
        "edit": lambda: masks.save_edit(1, box(5)),
        "erase": lambda: masks.save_edit(1, box(0)),
        "approve": lambda: masks.approve(1),
        "nothing": lambda: masks.approve_empty(1),
        "import": lambda: masks.save_imported(1, box(4)),
        "restore": lambda: masks.restore(1, 1),
    }[work]()
    before = masks.load(1)
    assert masks.save_draft(1, box(9), model="new") is None
    assert np.array_equal(masks.load(1), before)
    masks.save_draft(1, box(9), model="new", replace_hand_work=True)
    assert study.case(1).status == "draft"
    assert np.array_equal(masks.load(1, study.case(1).revision - 1), before)


def test_approval_is_of_the_mask_on_screen_not_a_later_draft(study):
    study.masks.save_draft(1, box(4), model="old")
    study.masks.save_draft(1, box(9), model="new")
    study.masks.approve(1, box(4))
    assert np.array_equal(study.masks.load(1, study.masks.approvals(1)[0].revision), box(4))


def test_nothing_here_is_an_answer_but_no_mask_is_not(study):
    with pytest.raises(InputError, match="no mask"):
        study.masks.approve(1)
    study.mark(1, "skipped")
    study.masks.approve_empty(1)
    assert study.case(1).status == "approved"
    assert not study.masks.load(1).any()


def test_an_unknown_label_is_kept_but_not_approved(study):
    with pytest.raises(InputError, match="label 7"):
        study.masks.approve(1, box(label=7))
    assert study.case(1).status == "edited"
    assert study.masks.load(1).max() == 7


@pytest.mark.parametrize("mask", [box().T, box() * 0.5, box().astype(int) * 300])
def test_a_mask_that_cannot_be_this_cases_is_refused(study, mask):
    with pytest.raises(InputError, match=r"^a: "):
        study.masks.save_edit(1, mask)


def test_a_tampered_revision_is_noticed(study):
    study.masks.save_edit(1, box())
    save_labels(study.masks.files(1, 1)[0], box(9))
    with pytest.raises(InputError, match="changed outside"):
        study.masks.load(1)


def test_editing_one_slice_writes_and_unapproves_only_that(ct):
    mask = box(shape=SCAN)
    ct.masks.approve(1, mask)
    before = set(ct.folder.rglob("*.png"))
    mask[2, 0, 0] = 1
    assert ct.masks.save_edit(1, mask).changed == (2,)
    assert len(set(ct.folder.rglob("*.png")) - before) == 1
    assert list(ct.masks.approvals(1)) == [0, 1, 3, 4, 5]
    assert ct.case(1).status == "edited"
    ct.masks.approve(1, slices=np.array([2]))
    assert ct.case(1).status == "approved"
    assert np.array_equal(ct.masks.load(1), mask)
    with pytest.raises(InputError, match="no slice 6"):
        ct.masks.approve(1, slices=[6])


def test_a_scans_draft_fills_only_untouched_slices(ct):
    ct.masks.save_draft(1, box(3, shape=SCAN), model="old")
    ct.masks.save_edit(1, box(4, shape=SCAN), slices=[1])
    ct.masks.approve(1, slices=[2])
    ct.masks.approve_empty(1, slices=[3])
    ct.masks.save_draft(1, box(5, shape=SCAN), model="new", slices=range(5))
    assert ct.masks.load(1).sum((1, 2)).tolist() == [25, 16, 9, 0, 25, 9]
    assert list(ct.masks.approvals(1)) == [2, 3]


def test_threads_can_save_and_read_at_once(study):
    def work(step):
        case = step % 3 + 1
        study.masks.save_edit(case, box(step // 3 + 1, label=case))
        return study.masks.load(case).max() == case and len(study.cases()) == 3

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(30)))
    assert [len(study.masks.history(case)) for case in (1, 2, 3)] == [10, 10, 10]
