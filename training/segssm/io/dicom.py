"""DICOM files and folders: choosing a series, and photos in DICOM's wrapping."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom.pixels import apply_color_lut, apply_modality_lut

from segssm.errors import InputError
from segssm.io.dicom_headers import Header, Series, open_dicom, read_header, series_among
from segssm.io.dicom_series import decode, read_series, stack
from segssm.io.formats import warn
from segssm.io.image import Image
from segssm.io.limits import check_photo_size
from segssm.io.photo import photo_pixels
from segssm.io.raster import Raster
from segssm.io.walking import dicom_files


def read_dicom(path: Path, uid: str | None, *, middle_only: bool = False) -> Image:
    """A photo, or a series. One slice's file stands for its whole series."""
    if not path.is_dir():
        header = read_header(path)
        if header.content == "segmentation":
            raise InputError("it is a DICOM segmentation, which is a mask and not an image")
        if header.content == "damaged":
            raise InputError("its DICOM header is damaged, or gives its slices no position")
        if header.content != "slices":
            return _read_photo(header)
        if len(header.planes) > 1:
            return read_series(Series(header.series, (header,)), path)
        uid = header.series
    folder = path if path.is_dir() else path.parent
    headers = [read_header(file) for file in dicom_files(folder, deep=False)]
    found = series_among(headers)
    if path.is_dir() and (uid is None or uid not in [series.uid for series in found]):
        headers = [read_header(file) for file in dicom_files(folder, deep=True)]
        found = series_among(headers)
    series = _choose(found, uid, path)
    _check_damage(series, headers, path)
    if middle_only:
        slices, _ = stack(series, path)
        series = replace(series, headers=(slices[len(slices) // 2].header,))
    return read_series(series, path)


def _choose(found: list[Series], uid: str | None, path: Path) -> Series:
    if uid is not None:
        found = [series for series in found if uid in (series.uid, series.headers[0].number)]
        found = [series for series in found if series.path == path] or found
    if not found:
        raise InputError(f"it holds no DICOM series {uid}" if uid else "it holds no DICOM series")

    def rank(series: Series) -> tuple[bool, int]:
        return series.headers[0].modality == "CT", series.slices

    best, *others = sorted(found, key=rank, reverse=True)
    if others:
        choices = "; ".join(f"{series.title} ({series.uid})" for series in [best, *others[:5]])
        patients = {series.headers[0].patient for series in found}
        if rank(others[0]) == rank(best) or len(patients) > 1:
            raise InputError(f"it holds {len(found)} series, so choose one: {choices}")
        warn(path, f"it holds {len(found)} series, and the first of these is used: {choices}")
    return best


def _check_damage(series: Series, headers: list[Header], path: Path) -> None:
    """A damaged first or last slice would leave no gap to give it away."""
    folder = series.headers[0].path.parent
    for header in headers:
        if header.content == "damaged" and header.path.parent == folder:
            if header.series == series.uid:
                raise InputError(f"its slice {header.path.name} is damaged")
            warn(path, f"{header.path.name} is damaged, and may have been one of its slices")


def _read_photo(header: Header) -> Image:
    if not all(header.shape):
        raise InputError("it is a DICOM file with no picture in it")
    check_photo_size(*header.shape[::-1])
    dataset = open_dicom(header.path, stop_before_pixels=True)
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise InputError(f"it holds {frames} frames with no positions, as a video does")
    values = decode(header.path)[0]
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        values = apply_color_lut(values, dataset)
    elif values.ndim == 2:
        centre, width = dataset.get("WindowCenter"), dataset.get("WindowWidth")
        if centre is not None and width:
            centre, width = float(np.ravel(centre)[0]), float(np.ravel(width)[0])
            values = (apply_modality_lut(values, dataset) - (centre - 0.5)) / max(width - 1, 1e-6)
            values = (values + 0.5).clip(0, 1)
    pixels = photo_pixels(Raster(values))
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        pixels = 255 - pixels
    spacing = tuple(map(float, dataset.get("PixelSpacing") or ()))
    return Image(pixels, header.path, spacing if spacing and min(spacing) > 0 else None)
