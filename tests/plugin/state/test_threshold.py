import numpy as np
import pytest

from napari_segssm.state.document import Document
from napari_segssm.state.threshold import Threshold
from segssm.inference.draft import Draft
from segssm.io import Image


class Later:
    """A lane whose jobs finish when the test says."""

    def __init__(self):
        self.jobs = []

    def submit(self, work, done, failed):
        self.jobs.append(lambda: done(work()))

    def finish(self):
        while self.jobs:
            self.jobs.pop(0)()


@pytest.fixture
def document():
    """Two cones of probability, at columns 30 and 90, whose drafts have a radius of 12."""
    rows, columns = np.ogrid[:60, :120]
    distance = np.minimum(np.hypot(rows - 30, columns - 30), np.hypot(rows - 30, columns - 90))
    document = Document(Image(np.zeros((60, 120, 3), np.uint8)))
    document.draft = Draft((1 - distance / 24).clip(0, 1)[None].astype("f4"), (1,), (60, 120))
    document.take_draft({0: document.draft.mask}, "model", [0])
    return document


def move(document, *thresholds):
    for threshold in thresholds:
        lane = Later()
        Threshold(lane, pytest.fail).move(document, threshold)
        lane.finish()


def test_an_erased_blob_stays_away_while_the_other_follows(document):
    document.mask[:, 60:] = 0
    move(document, 0.95, 0.2)
    assert not document.mask[:, 60:].any()
    assert np.array_equal(document.mask[:, :60], document.draft.mask_at(0.2)[:, :60])


def test_tightening_does_not_cut_off_what_was_painted_on(document):
    document.mask[26:35, 30:55] = 1
    move(document, 0.8)
    assert document.mask[30, 30:55].all() and not document.mask[30, 20]


@pytest.mark.parametrize("interruption", ["stroke", "approval"])
def test_a_mask_that_comes_too_late_is_dropped(document, interruption):
    lane = Later()
    threshold = Threshold(lane, pytest.fail)
    threshold.move(document, 0.2)
    if interruption == "stroke":
        document.mask[0, 0] = 1
        document.touch()
    else:
        threshold.abandon()
    seen = document.mask.copy()
    lane.finish()
    assert np.array_equal(document.mask, seen)
