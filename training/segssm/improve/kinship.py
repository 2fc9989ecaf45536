"""Which cases are too alike to lie on two sides of a comparison."""

from collections.abc import Callable, Sequence

from segssm.ahead import map_ahead
from segssm.errors import InputError
from segssm.fit.corpus import Entry
from segssm.fit.partition import units_of
from segssm.fit.samples import decode_case
from segssm.inference.preprocessing import Preprocessing
from segssm.io import Case
from segssm.io.reading import SOFT_TISSUE_WINDOW

_SKETCHED = Preprocessing(size=(64, 64), window=SOFT_TISSUE_WINDOW)


def kindred(
    cases: Sequence[Case], progress: Callable[[int, int], None] | None = None
) -> list[list[Entry]]:
    """Sets of cases that share a patient or a picture, even one that was resized or saved again.

    A case that cannot be read is in none.
    """

    def sketch(case: Case) -> Entry | None:
        try:
            return Entry("", case, decode_case(case, _SKETCHED, None)[0], range(0))
        except InputError:
            return None

    entries: list[Entry] = []
    for done, future in enumerate(map_ahead(sketch, cases)):
        if progress:
            progress(done, len(cases))
        entries += filter(None, [future.result()])
    return units_of(entries, by_group=True) if entries else []
