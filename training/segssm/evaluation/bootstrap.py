"""How far a mean over cases can be trusted."""

from collections.abc import Hashable, Sequence

import numpy as np

RESAMPLES = 2000


def bootstrap_interval(
    values: Sequence[float | None], groups: Sequence[Hashable]
) -> tuple[float, float] | None:
    """A 95% percentile interval for the mean of `values`; None with fewer than two groups.

    Whole groups are resampled, since frames of one video are not independent evidence. For a
    paired comparison, pass the differences.
    """
    totals: dict[Hashable, list[float]] = {}
    for value, group in zip(values, groups, strict=True):
        if value is not None:
            totals.setdefault(group, []).append(value)
    if len(totals) < 2:
        return None
    sums = np.array([sum(each) for each in totals.values()])
    sizes = np.array([len(each) for each in totals.values()])
    random = np.random.default_rng(0)
    draws = (random.integers(len(sums), size=(100, len(sums))) for _ in range(RESAMPLES // 100))
    means = np.concatenate([sums[drawn].sum(1) / sizes[drawn].sum(1) for drawn in draws])
    low, high = np.percentile(means, [2.5, 97.5]).tolist()
    return low, high
