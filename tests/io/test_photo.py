import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import tifffile

from segssm.errors import InputError
from segssm.io import read_image
from tests.io.samples import PHOTO, save_picture

GREY = PHOTO[..., 1]


def assert_close(path, expected, tolerance=1):
    pixels = read_image(path).pixels
    assert pixels.shape == (*expected.shape[:2], 3)
    assert np.abs(pixels.astype(int) - np.atleast_3d(expected)).mean() <= tolerance


@pytest.mark.parametrize("orientation", range(9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif"])
def test_every_exif_orientation(tmp_path, orientation, suffix):
    picture = PIL.Image.fromarray(PHOTO)
    exif = picture.getexif()
    exif[0x0112] = orientation
    upright = np.asarray(PIL.ImageOps.exif_transpose(picture))
    path = save_picture(
        tmp_path / f"a{suffix}", PHOTO, exif=exif, quality=95 if suffix != ".tif" else None
    )
    assert_close(path, upright, 3)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("source", [PHOTO, GREY], ids=["colour", "grey"])
def test_shallow_data_in_16_bit_files(tmp_path, bits, source):
    values = np.rint(source * ((2**bits - 1) / 255)).astype(np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(values))
    tifffile.imwrite(tmp_path / "a.tif", values, byteorder=">")
    assert_close(tmp_path / "a.png", source)
    assert_close(tmp_path / "a.tif", source)


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (PHOTO / np.float32(255), {"photometric": "rgb"}, PHOTO),
        (255 - GREY, {"photometric": "miniswhite"}, GREY),
        (PHOTO, {"photometric": "minisblack", "planarconfig": "contig"}, PHOTO),
        (PHOTO, {"tile": (32, 32), "compression": "zstd", "bigtiff": True}, PHOTO),
        (np.dstack([255 - PHOTO, 0 * GREY]), {"photometric": "separated"}, PHOTO),
    ],
    ids=["float", "zero is white", "colour tagged grey", "tiled", "CMYK"],
)
def test_kinds_of_tiff(tmp_path, values, options, expected):
    tifffile.imwrite(tmp_path / "a.tif", values, **options)
    assert_close(tmp_path / "a.tif", expected)


@pytest.mark.parametrize("preview_first", [False, True])
def test_a_preview_page_is_no_second_picture(tmp_path, preview_first):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for step in (4, 1) if preview_first else (1, 4):
            tiff.write(PHOTO[::step, ::step], subfiletype=int(step > 1))
    assert_close(tmp_path / "a.tif", PHOTO)


def test_an_animation_is_refused(tmp_path):
    more = [PIL.Image.fromarray(255 - PHOTO)]
    with pytest.raises(InputError, match="2 pictures"):
        read_image(save_picture(tmp_path / "a.png", PHOTO, save_all=True, append_images=more))


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".webp", ".gif"])
def test_a_file_cut_short_is_refused(tmp_path, suffix):
    path = save_picture(tmp_path / f"a{suffix}", PHOTO)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    with pytest.raises(InputError, match=f"a{suffix}"):
        read_image(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.jpg"):
        read_image(tmp_path / "absent.jpg")
