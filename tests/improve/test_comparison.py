import numpy as np
import pytest
from scipy import stats

from segssm.improve.comparison import CaseResult, Comparison, mean_interval


def compared(changes, groups=None, *, current=0.5):
    cases = [
        CaseResult(
            case=index,
            name=f"case{index}",
            group=groups[index] if groups else index,
            current=current,
            candidate=(current or 0) + change,
        )
        for index, change in enumerate(changes)
    ]
    name = None if current is None else "old"
    return Comparison(key="", current=name, candidate="new", cases=cases)


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ([0.2, 0.25, 0.3, 0.22], "better"),
        ([-0.2, -0.25, -0.3, -0.22], "worse"),
        ([0.2, 0.2, 0.2], "too_few"),
        ([0.2, -0.1, 0.3, 0.1, -0.05], "too_few"),
        ([0.1, -0.1] * 6, "same"),
        ([0.0] * 12, "same"),
        ([], "too_few"),
    ],
)
def test_only_a_clear_gain_is_recommended(changes, verdict):
    comparison = compared(changes)
    assert (comparison.verdict, comparison.recommended) == (verdict, verdict == "better")
    assert comparison.headline and comparison.figures


def test_many_frames_of_two_videos_are_too_few():
    comparison = compared([0.3] * 40, [0, 1] * 20)
    assert comparison.headline == "Too few cases to tell."
    assert "40 held-out cases from 2 patients or videos" in comparison.figures
    assert "10 more patients" in comparison.notes[0]


def test_a_first_model_is_judged_on_its_own():
    assert compared([0.9, 0.8], current=None).recommended
    assert compared([0.1, 0.2], current=None).verdict == "weak"
    assert not compared([0.9, 0.8], current=None).better


def test_cases_are_listed_by_how_far_they_moved():
    comparison = compared([0.1, -0.3, 0.001, 0.4, -0.1])
    assert [each.case for each in comparison.better] == [3, 0]
    assert [each.case for each in comparison.worse] == [1, 4]


def test_without_groups_the_interval_is_the_paired_t_interval():
    values = [0.02, 0.1, -0.03, 0.07, 0.05]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values, range(5)) == pytest.approx(tuple(expected))


def test_an_equal_model_is_rarely_called_better_on_a_few_uneven_videos():
    random, groups = np.random.default_rng(0), np.repeat(range(5), [30, 12, 5, 2, 1])
    lows = [
        mean_interval(random.normal(0, 0.05, 5)[groups] + random.normal(0, 0.02, 50), groups)[0]
        for _ in range(1000)
    ]
    assert np.mean(np.array(lows) > 0) < 0.04
