"""Picture files as upright arrays, before they are taken for a photo or for a mask."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ExifTags

from segssm.errors import InputError
from segssm.io.formats import first_bytes
from segssm.io.limits import MAX_PHOTO_PIXELS, check_photo_size

# Pillow's own guard would refuse a 200-megapixel phone photo.
if PIL.Image.MAX_IMAGE_PIXELS:
    PIL.Image.MAX_IMAGE_PIXELS = max(PIL.Image.MAX_IMAGE_PIXELS, MAX_PHOTO_PIXELS)

# Naming them keeps Pillow from handing a misnamed file to Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "AVIF", "TIFF")
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# Pillow's `exif_transpose` also rewrites the EXIF block, and fails where that is malformed.
_TURNS = {
    2: PIL.Image.Transpose.FLIP_LEFT_RIGHT,
    3: PIL.Image.Transpose.ROTATE_180,
    4: PIL.Image.Transpose.FLIP_TOP_BOTTOM,
    5: PIL.Image.Transpose.TRANSPOSE,
    6: PIL.Image.Transpose.ROTATE_270,
    7: PIL.Image.Transpose.TRANSVERSE,
    8: PIL.Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Raster:
    # (H, W) grey values or palette indices, or (H, W, 2 to 4): grey or RGB, then perhaps alpha.
    values: np.ndarray
    # (entries, 3 or 4) uint8, where `values` are indices.
    palette: np.ndarray | None = None
    lossy: bool = False
    # EXIF's code for the turn that was applied.
    orientation: int = 1


def read_raster(path: Path, *, at_least: int | None = None) -> Raster:
    """Decode a picture. Given `at_least`, it may come smaller, with sides down to that."""
    head = first_bytes(path, 32)
    if head.startswith(_TIFF_MAGIC):
        return _read_tiff(path)
    if head[4:8] == b"ftyp" and not head[8:12].startswith(b"avi"):
        return _read_heif(path)
    return _read_with_pillow(path, head, at_least)


def turn_upright(values: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation, as a view."""
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return values[::rows, ::columns]


def split_alpha(values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Grey (H, W) or RGB (H, W, 3), and the alpha channel if there is one."""
    if values.ndim == 2 or values.shape[2] == 3:
        return values, None
    return (values[..., 0] if values.shape[2] == 2 else values[..., :3]), values[..., -1]


def _several_pictures(count: int) -> InputError:
    return InputError(f"it holds {count} pictures; save each as a file of its own")


def _read_with_pillow(
    path: Path, head: bytes, at_least: int | None = None, page: int = 0
) -> Raster:
    try:
        picture: PIL.Image.Image = PIL.Image.open(path, formats=_FORMATS)
    except PIL.UnidentifiedImageError as error:
        raise InputError("it is not a photo, NIfTI, NRRD or DICOM file") from error
    except PIL.Image.DecompressionBombError as error:
        raise InputError(
            f"it is past the limit of {MAX_PHOTO_PIXELS // 10**6} megapixels"
        ) from error
    with picture:
        if page:
            picture.seek(page)
        check_photo_size(*picture.size)
        # An MPO's further frames are previews and depth maps; a TIFF's pages were counted already.
        if picture.format not in ("MPO", "TIFF") and getattr(picture, "n_frames", 1) > 1:
            raise _several_pictures(getattr(picture, "n_frames", 1))
        if at_least:
            picture.draft(None, (at_least, at_least))
        picture.load()
        # Loading has turned a TIFF already, and removed its tag.
        orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
        lossy = picture.format in ("JPEG", "MPO", "AVIF") or (
            picture.format == "WEBP" and b"VP8L" not in first_bytes(path, 8192)
        )
        if picture.format == "PNG" and head[24] == 16 and picture.mode != "I;16":
            import imagecodecs

            # Pillow keeps only the high byte of 16-bit colour.
            values = imagecodecs.png_decode(path.read_bytes())
            return Raster(turn_upright(values, orientation), None, False, orientation)
        if orientation in _TURNS:
            picture = picture.transpose(_TURNS[orientation])
        if picture.mode == "P":
            return Raster(np.asarray(picture), _palette_of(picture), lossy, orientation)
        mode = {"1": "L", "CMYK": "RGB", "YCbCr": "RGB", "LAB": "RGB", "PA": "RGBA"}.get(
            picture.mode
        )
        return Raster(
            np.array(picture.convert(mode) if mode else picture), None, lossy, orientation
        )


def _palette_of(picture: PIL.Image.Image) -> np.ndarray:
    picture.apply_transparency()
    entries = np.array(picture.getpalette("RGBA") or [], np.uint8).reshape(-1, 4)
    palette = np.full((256, 4), (0, 0, 0, 255), np.uint8)
    palette[: len(entries)] = entries
    return palette


def _read_heif(path: Path) -> Raster:
    import pillow_heif

    picture = pillow_heif.open_heif(path, convert_hdr_to_8bit=True)
    check_photo_size(*picture.size)
    # The decoder applies the container's rotation, which EXIF only repeats.
    return Raster(np.array(picture), lossy=True)


def _read_tiff(path: Path) -> Raster:
    import tifffile
    from tifffile import COMPRESSION, PHOTOMETRIC

    with tifffile.TiffFile(path) as tiff:
        if not tiff.pages:
            raise InputError("the file is cut short")
        page = max((page.aspage() for page in tiff.pages), key=lambda page: page.size)
        check_photo_size(page.imagewidth, page.imagelength)
        # Smaller pages are previews, or the levels of a pyramid.
        pages = [other for other in tiff.pages if other.aspage().size >= page.size]
        if len(pages) > 1 or page.imagedepth > 1:
            raise _several_pictures(max(len(pages), page.imagedepth))
        if page.samplesperpixel > 4 and page.photometric != PHOTOMETRIC.SEPARATED:
            raise InputError(f"it has {page.samplesperpixel} channels, not grey or colour")
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > tiff.filehandle.size:
            raise InputError("the file is cut short")
        if page.photometric > PHOTOMETRIC.PALETTE:
            raster = _read_with_pillow(path, b"", page=page.index)
            return replace(raster, lossy=page.compression == COMPRESSION.JPEG)
        values = page.asarray().reshape(page.shaped)[:, 0]
        # Samples lie either in separate planes or side by side.
        values = np.moveaxis(values[..., 0], 0, -1) if len(values) > 1 else values[0]
        values = values[..., 0] if values.shape[2] == 1 else values
        palette = None
        if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
            palette = (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)
        elif values.dtype == bool:
            # tifffile tags every 1-bit array "zero is white", and means its True all the same.
            inverted = page.photometric == PHOTOMETRIC.MINISWHITE and not tiff.is_shaped
            values = (values ^ inverted) * np.uint8(255)
        elif page.photometric == PHOTOMETRIC.MINISWHITE and values.dtype.kind == "u":
            values = 2**page.bitspersample - 1 - values
        if palette is not None and values.dtype == bool:
            values = values.astype(np.uint8)
        lossy = page.compression == COMPRESSION.JPEG
        orientation = int(page.tags.valueof("Orientation", 1))
        return Raster(turn_upright(values, orientation), palette, lossy, orientation)
