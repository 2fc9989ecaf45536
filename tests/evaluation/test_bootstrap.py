import numpy as np
import pytest
from scipy import stats

from segssm.evaluation.bootstrap import bootstrap_interval

VALUES = np.random.default_rng(0).beta(8, 2, 60).tolist()


def test_it_agrees_with_scipy():
    expected = stats.bootstrap([VALUES], np.mean, method="percentile", rng=np.random.default_rng(1))
    found = bootstrap_interval(VALUES, range(60))
    assert found == pytest.approx(tuple(expected.confidence_interval), abs=0.004)


def test_more_frames_of_the_same_videos_are_no_more_evidence():
    repeated = bootstrap_interval(VALUES * 10, [*range(60)] * 10)
    assert repeated == pytest.approx(bootstrap_interval(VALUES, range(60)))


def test_one_group_gives_no_interval():
    assert bootstrap_interval([0.5, 0.9, None], "aab") is None
