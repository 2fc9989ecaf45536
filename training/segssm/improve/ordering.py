"""Which cases would teach the model most."""

from collections.abc import Iterable

from segssm.study import TO_DO, StudyCase


def most_useful_first(cases: Iterable[StudyCase], model: str | None) -> list[StudyCase]:
    """The drafts that `model` is least sure of, then the other cases to do, then the rest.

    Another model's doubts are on another scale, so its drafts wait until they are refreshed.
    """

    def place(case: StudyCase) -> tuple[int, float]:
        if case.status not in TO_DO:
            return 2, 0
        return (0, -(case.uncertainty or 0)) if is_ranked(case, model) else (1, 0)

    return sorted(cases, key=place)


def is_ranked(case: StudyCase, model: str | None) -> bool:
    return case.status in TO_DO and case.model == model and case.uncertainty is not None


def lacks_draft(case: StudyCase, model: str | None) -> bool:
    """Whether nobody has touched the case, and `model` has yet to draft it."""
    return case.status == "new" or (case.status == "draft" and case.model != model)
