import numpy as np
import PIL.Image
import pytest
import tifffile
from scipy.ndimage import gaussian_filter

from segssm.errors import InputError, InputWarning
from segssm.io import read_image, read_mask, write_mask
from tests.io.samples import FILES, MASK, PHOTO, save_picture

CLASSES = np.load(FILES / "reference/mask_multiclass.npy").astype(np.uint8)
BLACK, WHITE, RED, GREEN = (0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 200, 0)
GREYS = [(level,) * 3 for level in range(256)]


def painted(*colours, mask=MASK):
    return np.array(colours, np.uint8)[mask]


def soft(sigma):
    return np.rint(gaussian_filter(MASK * 255.0, sigma)).astype(np.uint8)


@pytest.mark.parametrize(
    ("values", "palette"),
    [
        pytest.param(MASK * np.uint16(65535), None, id="16-bit full scale"),
        pytest.param(MASK * np.uint16(255), None, id="0/255 in 16 bits"),
        pytest.param(MASK.astype(np.uint16), None, id="0/1 in 16 bits"),
        pytest.param(MASK * 255, GREYS, id="0/255 with a grey palette"),
        pytest.param(MASK * 255, [BLACK] * 255 + [RED], id="0/255 with a colour palette"),
        pytest.param(1 - MASK, [WHITE, BLACK], id="white first in the palette"),
        pytest.param(1 - MASK, [RED, BLACK], id="red first in the palette"),
        pytest.param(MASK, [BLACK, BLACK], id="blank palette"),
        pytest.param(MASK, [WHITE, RED], id="palette on white"),
        pytest.param(painted(BLACK, GREEN), None, id="green"),
        pytest.param(painted(BLACK, (1, 1, 1)), None, id="0/1 in RGB"),
        pytest.param(painted((*WHITE, 0), (*RED, 90)), None, id="see-through overlay"),
        pytest.param(painted((255, 0), (255, 255)), None, id="grey and alpha"),
        pytest.param(painted(16, 235), None, id="video range"),
        pytest.param(painted(0, 254), None, id="almost white"),
    ],
)
def test_binary_masks_however_saved(tmp_path, values, palette):
    np.testing.assert_array_equal(
        read_mask(save_picture(tmp_path / "a.png", values, palette)), MASK
    )


@pytest.mark.parametrize("dtype", [bool, np.float32, np.float64, np.int64, np.uint16])
def test_tiffs_of_any_type(tmp_path, dtype):
    tifffile.imwrite(tmp_path / "a.tif", MASK.astype(dtype))
    np.testing.assert_array_equal(read_mask(tmp_path / "a.tif"), MASK)


@pytest.mark.parametrize("sigma", [0.4, 1, 3])
@pytest.mark.parametrize("form", ["grey", "palette", "red", "alpha", "16-bit"])
def test_soft_edges_are_cut_at_half(tmp_path, sigma, form):
    edge, blank = soft(sigma), 0 * MASK
    values = {
        "red": np.dstack([edge, blank, blank]),
        "alpha": np.dstack([blank, blank, blank, edge]),
        "16-bit": edge * np.uint16(257),
    }.get(form, edge)
    path = save_picture(tmp_path / "a.png", values, GREYS if form == "palette" else None)
    np.testing.assert_array_equal(read_mask(path), edge > 127)


@pytest.mark.parametrize("quality", [30, 75, 95])
@pytest.mark.parametrize("ink", [WHITE, RED, GREEN, (128, 128, 128)])
@pytest.mark.parametrize("suffix", [".jpg", ".webp"])
def test_lossy_masks(tmp_path, quality, ink, suffix):
    path = save_picture(tmp_path / f"a{suffix}", painted(BLACK, ink), quality=quality)
    assert np.count_nonzero(read_mask(path) != MASK) < 0.05 * MASK.sum()


def test_a_jpeg_saved_again_as_png(tmp_path):
    with PIL.Image.open(FILES / "masks/jpeg_ringing.jpg") as picture:
        picture.save(tmp_path / "a.png")
    assert np.count_nonzero(read_mask(tmp_path / "a.png") != MASK) <= 5


@pytest.mark.parametrize("numbers", [(0, 6, 0, 0), (0, 1, 2, 255), (0, 70, 117, 200)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_labels_keep_their_numbers(tmp_path, numbers, dtype):
    labels = np.array(numbers, dtype)[CLASSES]
    np.testing.assert_array_equal(read_mask(save_picture(tmp_path / "a.png", labels)), labels)


def test_a_grey_level_is_the_same_label_whatever_else_is_there(tmp_path):
    whole = read_mask(save_picture(tmp_path / "all.png", CLASSES * 85))
    for absent in ((1,), (2,), (3,), (1, 2), (2, 3)):
        kept = ~np.isin(CLASSES, absent)
        part = read_mask(save_picture(tmp_path / "part.png", CLASSES * 85 * kept))
        np.testing.assert_array_equal(part, whole * kept)


def test_a_thin_class_is_no_soft_edge(tmp_path):
    values = MASK * 255
    values[2] = 128
    assert (read_mask(save_picture(tmp_path / "a.png", values))[2] == 128).all()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("photo.png", PHOTO),
        ("grey photo.png", PHOTO[..., 1]),
        ("grey photo.jpg", PHOTO[..., 1]),
        ("levels.jpg", CLASSES * 85),
        ("blurred levels.png", gaussian_filter(CLASSES * 85, 1)),
        ("colours.jpg", painted(BLACK, RED, GREEN, WHITE, mask=CLASSES)),
        ("two reds.png", painted(BLACK, RED, (100, 0, 0), RED, mask=CLASSES)),
        ("numbers.jpg", CLASSES),
        ("instances.png", CLASSES * np.uint16(1000)),
    ],
)
def test_classes_are_never_merged_or_invented(tmp_path, name, values):
    with pytest.raises(InputError, match=name):
        read_mask(save_picture(tmp_path / name, values))


def test_an_upside_down_photo_casts_doubt_on_masks_from_other_tools_only(tmp_path, recwarn):
    photo = read_image(FILES / "photos/exif3.jpg")
    write_mask(tmp_path / "ours.png", MASK, like=photo)
    np.testing.assert_array_equal(read_mask(tmp_path / "ours.png", photo), MASK)
    assert not recwarn
    with pytest.warns(InputWarning, match="upright, not as stored"):
        read_mask(FILES / "masks/zero_255.png", photo)


def test_a_picture_is_no_mask_for_a_scan():
    with pytest.raises(InputError, match="is a scan"):
        read_mask(FILES / "masks/zero_255.png", read_image(FILES / "ct/lps.nrrd"))
