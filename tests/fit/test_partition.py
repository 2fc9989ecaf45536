from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segssm.errors import InputError, InputWarning
from segssm.fit.partition import partition, record_of
from segssm.fit.recipe import Split
from segssm.inference.card import Lineage
from segssm.io.fingerprint import group_fingerprint
from tests.fit.toys import entry


def numbers(parts):
    return {part: [each.samples[0] for each in entries] for part, entries in parts.items()}


@given(
    st.lists(st.tuples(*map(st.integers, (0, 0, 0), (1, 12, 40), strict=True)), min_size=1),
    st.integers(0, 9),
)
def test_no_group_or_picture_is_on_two_sides_even_across_datasets(rows, seed):
    entries = [
        entry(number, dataset=f"set{dataset}", group=f"p{group}", picture=picture)
        for number, (dataset, group, picture) in enumerate(rows)
    ]
    parts = partition(entries, Split(seed=seed), Lineage())
    assert sum(map(len, parts.values())) == len(entries)
    sides = {}
    for part, members in parts.items():
        for each in members:
            for key in (each.group, each.summary.fingerprint):
                assert sides.setdefault(key, part) == part


def test_shares_are_met_and_depend_on_the_seed_but_not_the_order():
    entries = [entry(number) for number in range(200)]
    split = Split(val=0.075, test=0.3)
    parts = numbers(partition(entries, split, Lineage()))
    assert [len(each) for each in parts.values()] == [125, 15, 60]
    assert set(numbers(partition(entries[::-1], split, Lineage()))["test"]) == set(parts["test"])
    assert numbers(partition(entries, Split(val=0.075, test=0.3, seed=1), Lineage())) != parts


def test_five_cases_give_one_for_validation():
    parts = partition([entry(number) for number in range(5)], Split(val=0.2, test=0), Lineage())
    assert [len(each) for each in parts.values()] == [4, 1, 0]


def test_one_video_is_divided_only_on_request():
    frames = [entry(number, group="video") for number in range(20)]
    assert len(partition(frames, Split(), Lineage())["train"]) == 20
    assert len(partition(frames, Split(by="frame"), Lineage())["train"]) == 14


def test_a_datasets_own_parts_stand_and_only_validation_is_ever_added():
    entries = [entry(n, part="train" if n < 8 else "test") for n in range(10)]
    parts = numbers(partition(entries, Split(val=0.2), Lineage()))
    assert (len(parts["val"]), parts["test"]) == (2, [8, 9])
    entries[0] = entry(0, part="val")
    assert numbers(partition(entries, Split(val=0.5), Lineage()))["val"] == [0]


def test_a_training_copy_of_a_test_image_is_left_out():
    entries = [entry(0, part="train"), entry(1, part="val"), entry(2, part="test")]
    # Saved again, it has other pixels and so another fingerprint.
    copy = entry(3, part="train", picture=2)
    summary = replace(copy.summary, fingerprint="other", sketch=copy.summary.sketch + 1)
    with pytest.warns(InputWarning, match="case3.png"):
        parts = partition([*entries, replace(copy, summary=summary)], Split(), Lineage())
    assert record_of(parts) == {"set": {"train": ["case0"], "val": ["case1"], "test": ["case2"]}}


def test_what_the_parent_saw_is_never_scored():
    entries = [entry(number, group=f"p{number // 2}") for number in range(20)]
    seen = Lineage(
        images=[f"print{number}" for number in range(0, 8, 2)],
        groups=[group_fingerprint(f"p{group}") for group in range(4, 8)],
    )
    parts = numbers(partition(entries, Split(), seen))
    assert sorted(parts["val"] + parts["test"]) == [16, 17, 18, 19]


def test_seen_validation_cases_are_replaced_and_seen_test_cases_dropped():
    entries = [entry(n, part=part) for n, part in enumerate(["train"] * 4 + ["val", "test"])]
    seen = Lineage(images=[f"print{number}" for number in (0, 1, 2, 4, 5)])
    with pytest.warns(InputWarning, match="has seen 2 held-out"):
        parts = numbers(partition(entries, Split(), seen))
    assert parts == {"train": [0, 1, 2, 4], "val": [3], "test": []}


def test_the_only_labelled_case_is_kept_for_training():
    entries = [entry(0), *(entry(number, labels=()) for number in range(1, 10))]
    assert len(partition(entries, Split(), Lineage())["train"]) == 10


def test_test_cases_alone_are_refused():
    with pytest.raises(InputError, match="left to train on"):
        partition([entry(0, part="test")], Split(), Lineage())
