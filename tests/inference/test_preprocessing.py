import numpy as np
import torch

from segssm.inference.preprocessing import Preprocessing, normalise, resize_plane


def test_stretching_spans_each_images_own_range_over_all_channels():
    batch = torch.tensor([[10, 20, 60], [7, 7, 7]], dtype=torch.uint8)[..., None, None]
    stretched = normalise(batch, Preprocessing(scaling="stretch")).flatten(1)
    torch.testing.assert_close(stretched, torch.tensor([[0.0, 51, 255], [0, 0, 0]]))


def test_a_slice_is_windowed_and_repeated_over_channels():
    plane = np.tile(np.array([-1000, -100, 100, 3000], np.int16), (32, 8))
    resized = resize_plane(plane, Preprocessing(size=(32, 32), window=(-100, 300)))
    assert resized[0, :4].tolist() == [[0] * 3, [0] * 3, [128] * 3, [255] * 3]
