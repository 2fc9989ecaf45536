from contextlib import closing

import numpy as np

from napari_segssm.assist.remote import RemoteSam
from segssm.inference.assist.prompts import SIDE, Question
from segssm.inference.assist.sam import Sam
from segssm.worker.client import Worker
from tests.sams import save_tiny_sam


def test_questions_asked_at_once_are_answered_as_if_one_by_one(tmp_path):
    random, folder = np.random.default_rng(0), save_tiny_sam(tmp_path)
    pixels = random.integers(0, 255, (SIDE, SIDE, 3), np.uint8)
    hinted = Question(np.array([[0.5, 0.5, 1]]), random.normal(0, 5, (48, 64)).astype(np.float32))
    boxed = Question(np.array([[0.1, 0.2, 2], [0.7, 0.9, 3], [0.5, 0.5, 0]]))
    with closing(Worker("assist_tasks")) as worker:
        found = RemoteSam(worker, folder, lambda _: True).answer(pixels, hinted, boxed)
    sam = Sam(folder)
    wanted = np.concatenate([sam.answer(pixels, each).logits for each in (hinted, boxed)])
    tolerance = 1e-4 * np.abs(wanted).max()
    assert np.abs(wanted[:4] - wanted[4:]).max() > 10 * tolerance
    np.testing.assert_allclose(found.logits, wanted, atol=tolerance)
    assert found.scores.shape == (8,)
