"""A study's cases in the order, and under the filter, that the user works through them."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain

from segssm.study import TO_DO, Status, StudyCase

Arrangement = Callable[[list[StudyCase]], list[StudyCase]]


class Worklist:
    def __init__(self, cases: list[StudyCase]) -> None:
        self.statuses: tuple[Status, ...] | None = None
        self.search = ""
        self._arrangement: Arrangement | None = None
        self.reset(cases)

    def reset(self, cases: list[StudyCase]) -> None:
        cases = sorted(cases, key=lambda case: case.id)
        if self._arrangement:
            cases = self._arrangement(cases)
        self.cases = {case.id: case for case in cases}
        self.counts = Counter(case.status for case in cases)
        self._order = list(self.cases)
        self._places = {case: place for place, case in enumerate(self._order)}
        self.narrow(self.statuses, self.search)

    def arrange(self, arrangement: Arrangement | None) -> None:
        """Order the cases by `arrangement`, now and at each `reset`; None is the order added."""
        self._arrangement = arrangement
        self.reset(list(self.cases.values()))

    def narrow(self, statuses: tuple[Status, ...] | None, search: str) -> None:
        """Show only cases with one of `statuses`, and `search` in their name, group or note."""
        self.statuses, self.search = statuses, search.strip().casefold()
        self.shown = [case.id for case in self.cases.values() if self._passes(case)]

    def update(self, case: StudyCase) -> None:
        before, self.cases[case.id] = self.cases[case.id], case
        self.counts[before.status] -= 1
        self.counts[case.status] += 1
        if self._passes(before) != self._passes(case):
            self.narrow(self.statuses, self.search)

    def place(self, case: int) -> int:
        return self._places[case]

    def neighbour(self, case: int, step: int) -> int | None:
        """The shown case after `case` (step 1) or before it (step -1)."""
        places = range(self._places[case] + step, len(self._order) if step > 0 else -1, step)
        others = (self._order[place] for place in places)
        return next((other for other in others if self._passes(self.cases[other])), None)

    def upcoming(self, case: int) -> Iterator[int]:
        """Where approving leads: the shown cases still to do, wrapping round at the end.

        Under a filter such as "flagged", those are the ones to do.
        """
        place = self._places[case]
        wanted = self.statuses or TO_DO
        earlier = () if wanted == ("approved",) else self._order[:place]
        for other in chain(self._order[place + 1 :], earlier):
            if self.cases[other].status in wanted and self._passes(self.cases[other]):
                yield other

    def _passes(self, case: StudyCase) -> bool:
        if self.statuses and case.status not in self.statuses:
            return False
        text = self.search and f"{case.name}\n{case.group or ''}\n{case.note}".casefold()
        return self.search in text
