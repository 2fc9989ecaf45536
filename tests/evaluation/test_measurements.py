import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from segssm.evaluation.measurements import measure
from segssm.io import Image


def photo(shape):
    return Image(np.full((*shape, 3), (200, 100, 50), np.uint8))


def test_a_photo_is_measured_in_pixels_label_by_label():
    mask, image = np.zeros((20, 30), np.uint8), photo((20, 30))
    mask[1:5, 1:6], mask[19, 29], mask[10:12, 10] = 1, 1, 6
    image.pixels[10, 10] = 0
    found = measure(mask, image)
    assert (found[1].area, found[1].unit, found[1].longest_diameter) == (21, "px", 5)
    assert (found[6].mean_colour, found[6].volume_ml) == ((100, 50, 25), None)
    assert measure(mask * 0, image) == {}


def test_a_scan_is_measured_in_millimetres():
    mask = np.zeros((9, 20, 20), np.uint8)
    mask[1:8, 2:5, 2:5], mask[4, 2:9, 2:7] = 1, 1
    (found,) = measure(mask, Image(mask * 40.0, None, (5, 0.5, 1), np.eye(4))).values()
    assert (found.unit, found.area, found.longest_diameter, found.mean_hu) == ("mm", 17.5, 5, 40)
    assert found.volume_ml == pytest.approx((6 * 9 + 35) * 2.5 / 1000)


@given(st.floats(0, math.pi), st.integers(2, 12))
def test_the_diameter_is_that_of_the_two_farthest_pixels(angle, width):
    rows, columns = np.mgrid[-75:75, -75:75]
    along = rows * math.cos(angle) + columns * math.sin(angle)
    across = columns * math.cos(angle) - rows * math.sin(angle)
    mask = ((abs(along) < 70) & (abs(across) < width)).astype(np.uint8)
    found = measure(mask, photo(mask.shape))[1].longest_diameter
    assert found == pytest.approx(pdist(np.argwhere(mask)).max())


def test_a_line_has_a_diameter():
    assert measure(np.ones((300, 1), np.uint8), photo((300, 1)))[1].longest_diameter == 299
