import numpy as np

from segssm.inference.cleanup import fill_holes, keep_largest, smooth


def test_each_label_keeps_its_largest_piece():
    mask = np.array([[1, 1, 0, 1, 0, 6, 0, 6, 6]], np.uint8)
    assert keep_largest(mask).tolist() == [[1, 1, 0, 0, 0, 0, 0, 6, 6]]
    assert keep_largest(mask, 6).tolist() == [[1, 1, 0, 1, 0, 0, 0, 6, 6]]


def test_filling_spares_other_labels_and_open_bays():
    mask = np.array([[1, 1, 1, 1, 1, 1], [1, 0, 2, 1, 0, 0], [1, 1, 1, 1, 1, 1]], np.uint8)
    assert fill_holes(mask)[1].tolist() == [1, 1, 2, 1, 0, 0]
    assert fill_holes(mask[None])[0, 1].tolist() == [1, 1, 2, 1, 0, 0]


def test_smoothing_removes_specks_and_keeps_straight_edges():
    mask = np.zeros((40, 40), np.uint8)
    mask[:, :20] = mask[10, 30] = 3
    mask[20, 5] = 0
    assert np.array_equal(smooth(mask, radius=2), np.tile(np.repeat([3, 0], 20), (40, 1)))
