"""What each DICOM file holds, and which files make a series. No pixels are read."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import pydicom
from pydicom.tag import Tag
from pydicom.uid import UID, ImplicitVRLittleEndian

# Anonymisers blank the series' UID. These then tell one series from the next.
_IDENTITY = ("PatientID", "FrameOfReferenceUID", "SeriesNumber", "SeriesTime", "SeriesDescription")
_TAGS = [
    Tag(keyword)
    for keyword in (
        *_IDENTITY,
        *("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "Modality", "ImageType"),
        *("Rows", "Columns", "NumberOfFrames", "SamplesPerPixel", "ReferencedSeriesSequence"),
        *("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing", "SliceThickness"),
        *("SpacingBetweenSlices", "RescaleSlope", "RescaleIntercept"),
        *("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
    )
]

Content = Literal["slices", "photo", "segmentation", "damaged", "other"]


@dataclass(frozen=True)
class Plane:
    """Where one frame lies in LPS millimetres, and how its values become HU."""

    position: tuple[float, ...]
    # The direction along a row, then down a column.
    orientation: tuple[float, ...]
    # Between rows, then between columns.
    spacing: tuple[float, ...]
    thickness: float
    slope: float
    intercept: float


@dataclass(frozen=True)
class Header:
    path: Path
    content: Content
    # For a segmentation, the series that it was drawn on.
    series: str = ""
    instance: str = ""
    patient: str | None = None
    modality: str = ""
    number: str = ""
    description: str = ""
    shape: tuple[int, int] = (0, 0)
    planes: tuple[Plane, ...] = ()


@dataclass(frozen=True)
class Series:
    """One scan: the slices in a folder that belong together, or one multi-frame file."""

    uid: str
    headers: tuple[Header, ...]

    @property
    def path(self) -> Path:
        first = self.headers[0].path
        return first.parent if len(self.headers) > 1 else first

    @property
    def slices(self) -> int:
        return sum(len(header.planes) for header in self.headers)

    @property
    def title(self) -> str:
        """For choosing between series, as in "CT 3 Portal venous, 212 slices"."""
        first = self.headers[0]
        words = " ".join(f"{first.modality} {first.number} {first.description}".split())
        return f"{words}, {self.slices} slices"


def open_dicom(path: Path, **options: Any) -> pydicom.Dataset:
    dataset = pydicom.dcmread(path, force=True, **options)
    if "TransferSyntaxUID" not in dataset.file_meta:
        dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    return dataset


def read_header(path: Path) -> Header:
    """Never raises: one bad file must not hide the rest of its folder."""
    try:
        status = path.stat()
        return _read_header(path, status.st_ino, status.st_mtime_ns, status.st_size)
    except Exception:
        return Header(path, "damaged")


def series_among(headers: Iterable[Header]) -> list[Series]:
    groups: dict[tuple[Path, str], list[Header]] = defaultdict(list)
    for header in headers:
        if header.content == "slices":
            home = header.path if len(header.planes) > 1 else header.path.parent
            groups[home, header.series].append(header)
    return [Series(uid, tuple(members)) for (_, uid), members in groups.items()]


def frame_item(dataset: pydicom.Dataset, frame: int, sequence: str) -> pydicom.Dataset:
    """A frame's own functional group, else the shared one, else the plain header."""
    own = (dataset.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1]
    for groups in (*own, *(dataset.get("SharedFunctionalGroupsSequence") or ())):
        if groups.get(sequence):
            return groups[sequence][0]
    return dataset


# A folder is listed and then read, and parsing headers is most of the cost of both.
@lru_cache(maxsize=20_000)
def _read_header(path: Path, *_version: int) -> Header:
    dataset = open_dicom(path, stop_before_pixels=True, specific_tags=_TAGS)

    def text(keyword: str) -> str:
        return str(dataset.get(keyword) or "").strip()

    series = text("SeriesInstanceUID")
    if not series:
        series = hashlib.sha256(repr([text(key) for key in _IDENTITY]).encode()).hexdigest()[:16]
    if not dataset.get("Rows") or not dataset.get("Columns"):
        kind = UID(text("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID") or "")
        return Header(path, "damaged" if not kind or "Image" in kind.name else "other", series)
    planes = _planes(dataset)
    content: Content = "slices" if planes and dataset.get("SamplesPerPixel", 1) == 1 else "photo"
    if text("Modality") == "SEG":
        content = "segmentation"
        sources = dataset.get("ReferencedSeriesSequence")
        series = str(sources[0].get("SeriesInstanceUID", "")) if sources else ""
    elif "LOCALIZER" in text("ImageType") or text("Modality") == "RTDOSE":
        content = "other"
    elif content == "photo" and text("Modality") in ("CT", "MR", "PT"):
        # Dose reports and screenshots travel with scans. Slices with no position cannot be stacked.
        content = "damaged" if "ORIGINAL" in text("ImageType") else "other"
    return Header(
        path,
        content,
        series,
        text("SOPInstanceUID"),
        text("PatientID") or None,
        text("Modality"),
        text("SeriesNumber"),
        text("SeriesDescription"),
        (dataset.Rows, dataset.Columns),
        planes,
    )


def _planes(dataset: pydicom.Dataset) -> tuple[Plane, ...]:
    count = int(dataset.get("NumberOfFrames") or 1)
    if count > 1 and len(dataset.get("PerFrameFunctionalGroupsSequence") or ()) != count:
        return ()
    planes = []
    for frame in range(count):
        measures = frame_item(dataset, frame, "PixelMeasuresSequence")
        rescale = frame_item(dataset, frame, "PixelValueTransformationSequence")
        geometry = (
            frame_item(dataset, frame, "PlanePositionSequence").get("ImagePositionPatient"),
            frame_item(dataset, frame, "PlaneOrientationSequence").get("ImageOrientationPatient"),
            measures.get("PixelSpacing"),
        )
        if not all(geometry):
            return ()
        position, orientation, spacing = (tuple(map(float, values)) for values in geometry)
        thickness = measures.get("SpacingBetweenSlices") or measures.get("SliceThickness") or 1
        slope, intercept = rescale.get("RescaleSlope") or 1, rescale.get("RescaleIntercept") or 0
        planes.append(
            Plane(
                position,
                orientation,
                spacing,
                abs(float(thickness)),
                float(slope),
                float(intercept),
            )
        )
    return tuple(planes)
