from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from segssm.errors import InputError
from segssm.io import read_image, read_mask
from segssm.io.fingerprint import group_fingerprint
from segssm.study import training_dataset
from segssm.study.parts import deal_parts
from tests.study.helpers import SCAN, box, save_photo


def rows(count):
    return [
        {"id": n, "name": f"case{n}", "group_name": None, "fingerprint": f"f{n}", "part": None}
        for n in range(count)
    ]


@pytest.mark.parametrize(
    ("count", "expected"), [(1, (1, 0, 0)), (3, (1, 1, 1)), (5, (3, 1, 1)), (100, (68, 12, 20))]
)
def test_shares(count, expected):
    counts = Counter(deal_parts(rows(count), range(count), ()).values())
    assert (counts["train"], counts["val"], counts["test"]) == expected


def test_growing_one_by_one_moves_nothing_and_keeps_the_shares():
    cases = rows(50)
    for count in range(1, 51):
        for case, part in deal_parts(cases, range(count), ()).items():
            assert cases[case]["part"] in (None, part)
            cases[case]["part"] = part
    assert Counter(case["part"] for case in cases) == {"train": 34, "val": 6, "test": 10}


@given(st.lists(st.tuples(st.integers(0, 19), st.sampled_from([None, *"abcdA"])), min_size=30))
def test_no_regrouping_leaks_into_the_held_out_part(steps):
    cases, usable, learnt = rows(20), set(), set()
    for case, group in steps:
        usable ^= {case}
        cases[case]["group_name"] = group
        parts, by_group = deal_parts(cases, usable, ()), defaultdict(set)
        for each in usable:
            cases[each]["part"] = parts[each]
            by_group[(cases[each]["group_name"] or str(each)).lower()].add(parts[each])
        learnt |= {each for each in usable if parts[each] != "test"}
        learnt_groups = {cases[each]["group_name"] for each in learnt} - {None}
        for each in usable:
            if parts[each] == "test":
                assert each not in learnt and cases[each]["group_name"] not in learnt_groups
        assert all(len(found) == 1 for found in by_group.values())


def test_copies_of_an_image_stay_together():
    cases = [row | {"fingerprint": f"f{row['id'] % 10}"} for row in rows(20)]
    parts = deal_parts(cases, range(20), ())
    assert all(parts[case] == parts[case + 10] for case in range(10))


def test_what_a_model_has_seen_is_not_held_out():
    cases = [row | {"part": "test", "group_name": f"g{row['id']}"} for row in rows(3)]
    parts = deal_parts(cases, range(3), {"f0", group_fingerprint("g1")})
    assert parts == {0: "train", 1: "train", 2: "test"}


def test_training_records_the_parts_while_the_window_is_open(study, tmp_path):
    for case in (1, 2, 3):
        study.masks.approve(case, box())
    first = {case.name: case.part for case in training_dataset(study.folder).cases}
    for case in study.add([save_photo(tmp_path / f"{n}.png", n) for n in range(5, 15)]).cases:
        study.masks.approve(case, box())
    assert first.items() <= {c.name: c.part for c in training_dataset(study.folder).cases}.items()
    study.set_groups({1: "one", 2: "one", 3: "one"})
    assert {case.part for case in training_dataset(study.folder).cases[:3]} == {"train"}


def test_only_approved_masks_are_trained_on_and_the_snapshot_holds(study):
    study.masks.save_edit(1, box())
    with pytest.raises(InputError, match="approved"):
        training_dataset(study.folder)
    study.masks.approve(2, box())
    study.masks.approve(3, box())
    study.mark(3, "flagged")
    dataset = training_dataset(study.folder)
    study.masks.save_edit(2, box(9))
    assert ([case.name for case in dataset.cases], dataset.classes) == (["b"], {1: "lesion"})
    assert np.array_equal(read_mask(dataset.cases[0].mask), box())


def test_a_scan_is_trained_on_in_its_approved_slices(ct):
    ct.masks.approve(1, box(shape=SCAN), slices=[1, 4])
    (case,) = training_dataset(ct.folder).cases
    assert case.slices == (1, 4)
    assert np.array_equal(read_mask(case.mask, like=read_image(case.image)), box(shape=SCAN))
    ct.masks.approve(1, box(7, shape=SCAN))
    (later,) = training_dataset(ct.folder).cases
    assert later.slices is None
    assert (read_mask(case.mask).sum(), read_mask(later.mask).sum()) == (6 * 25, 6 * 49)
