"""The learning rate over a run. Needs no torch."""

import math

from segssm.fit.recipe import Recipe


def learning_rate(recipe: Recipe, progress: float, epoch: int) -> float:
    """`progress` runs from 0 to 1, by steps or by the clock, and `epoch` counts from 0."""
    schedule, peak = recipe.schedule, recipe.optimiser.peak
    if progress < schedule.warm_up:
        return peak * max(progress / schedule.warm_up, 0.01)
    if schedule.shape == "constant":
        return peak
    if schedule.half_period_epochs:
        phase = epoch / schedule.half_period_epochs
    else:
        phase = (progress - schedule.warm_up) / (1 - schedule.warm_up)
    final = min(schedule.final_rate, peak)
    return final + (peak - final) * (1 + math.cos(math.pi * phase)) / 2
