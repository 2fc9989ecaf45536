import numpy as np
import PIL.Image
from hypothesis import given
from hypothesis import strategies as st

from segssm.inference.cleanup import Cleanup
from segssm.inference.draft import Draft


def blob(row, column, radius):
    rows, columns = np.mgrid[:32, :48]
    distance = np.hypot(rows - row, columns - column)
    return (1 / (1 + np.exp(distance - radius))).astype(np.float32)


@given(
    st.tuples(st.integers(0, 31), st.integers(0, 47)),
    st.tuples(st.integers(8, 400), st.integers(8, 400)),
    st.floats(0.1, 0.9),
)
def test_enlarging_only_the_target_equals_enlarging_everything(centre, shape, threshold):
    probability = blob(*centre, 6)
    resized = PIL.Image.fromarray(probability).resize(shape[::-1], PIL.Image.Resampling.BILINEAR)
    decided = np.abs(np.asarray(resized) - threshold) > 1e-4
    mask = Draft(probability[None], (6,), shape).mask_at(threshold)
    assert np.array_equal(mask[decided], 6 * (np.asarray(resized) > threshold)[decided])


def test_the_models_cleanup_reaches_the_full_size_mask():
    ring = blob(16, 16, 11) * (1 - blob(16, 16, 4))
    probabilities = np.maximum(ring, blob(8, 40, 3))[None]
    raw = Draft(probabilities, (1,), (320, 480)).mask
    tidy = Draft(probabilities, (1,), (320, 480), Cleanup(keep_largest=True, fill_holes=True)).mask
    assert (raw[165, 165], raw[85, 405]) == (0, 1)
    assert tidy[110:220, 110:220].all() and not tidy[:, 330:].any()


def test_softer_probabilities_are_more_uncertain():
    sharp, soft = blob(16, 24, 9).round(), blob(16, 24, 9)
    drafts = [Draft(each[None], (1,), (32, 48)) for each in (sharp, soft)]
    assert drafts[0].uncertainty == 0 < drafts[1].uncertainty
    assert drafts[1].uncertainty_map[16, 33] == 1
