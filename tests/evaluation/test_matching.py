import numpy as np
import pytest

from segssm.errors import InputError
from segssm.evaluation.matching import match_classes

ORGANS = {1: "liver", 2: "right kidney", 3: "left kidney", 4: "Spleen"}


@pytest.mark.parametrize(
    ("truth", "predicted", "complete", "expected", "is_noted"),
    [
        ({1: ""}, {1: "lesion"}, True, {1: 1}, False),
        ({6: ""}, {1: "lesion"}, True, {6: 1}, True),
        (ORGANS, {1: "spleen"}, True, {4: 1}, True),
        ({1: "spleen"}, ORGANS, True, {1: 4}, True),
        ({1: "", 2: ""}, {1: "spleen"}, True, {1: 1}, True),
        ({1: "liver", 2: "tumor"}, {1: "liver", 2: "tumour"}, True, {1: 1, 2: 2}, True),
        ({1: "", 2: ""}, {1: ""}, False, {1: 1, 2: 2}, True),
        ({1: ""}, {1: "", 2: ""}, False, {1: 1, 2: 2}, True),
        ({}, {}, False, {1: 1}, True),
    ],
)
def test_by_name_or_number(truth, predicted, complete, expected, is_noted):
    matching = match_classes(truth, predicted, chosen=None, complete=complete)
    assert (matching.labels, bool(matching.notes)) == (expected, is_noted)


def test_chosen_labels_can_merge():
    matching = match_classes(ORGANS, {}, chosen={2: 1, 3: 1}, complete=False)
    assert matching.classes == {1: "right kidney + left kidney"}
    assert matching.translate(np.arange(5, dtype=np.uint8)).tolist() == [0, 0, 1, 1, 0]


@pytest.mark.parametrize("chosen", [None, {9: 7}, {1: 9}])
def test_classes_that_cannot_be_paired_are_refused(chosen):
    with pytest.raises(InputError, match="--label"):
        match_classes(ORGANS, {7: "polyp"}, chosen=chosen, complete=True)
