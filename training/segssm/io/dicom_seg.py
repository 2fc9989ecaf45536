"""DICOM Segmentation objects."""

import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pydicom
from pydicom.uid import CTImageStorage, EnhancedCTImageStorage, generate_uid

from segssm.errors import InputError
from segssm.io.dicom_headers import Series, frame_item, open_dicom, read_header
from segssm.io.dicom_series import decode, plane_affine, stack
from segssm.io.formats import MASK_MARK, format_of
from segssm.io.geometry import as_stored, upright_volume
from segssm.io.image import Image, Storage
from segssm.io.limits import check_volume_size
from segssm.io.palette import label_colour

# Segments must be numbered 1, 2, 3…, so each one's description keeps its label.
_DESCRIPTION = re.compile(rf"{MASK_MARK}, label (\d+)")
# A segmentation must repeat these, if only as blanks, and anonymisers remove them.
_MAY_BE_BLANK = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber"),
    *("StudyID", "StudyDate", "StudyTime", "ReferringPhysicianName", "PositionReferenceIndicator"),
)


def read_segmentation(path: Path, like: Image | None) -> Image:
    """The labelled slices as a volume, which is often shorter than its scan."""
    header = read_header(path)
    if header.content != "segmentation" or not header.planes:
        raise InputError("it is not a DICOM segmentation of a scan")
    affine = plane_affine(header.planes[0])
    if like is not None and like.affine is not None:
        # Empty slices are left out, so only the scan knows the spacing, and any tilt.
        steps = like.affine[:3, :3].T
        affine[:3, 2] = steps[
            np.argmax(np.abs(steps @ affine[:3, 2]) / np.linalg.norm(steps, axis=1))
        ]
    places = np.array([(*plane.position, 1) for plane in header.planes]) @ np.linalg.inv(affine).T
    indices = np.rint(places[:, 2]).astype(int)
    if max(np.abs(places[:, 2] - indices).max(), np.abs(places[:, :2]).max()) > 0.25:
        raise InputError("its frames do not lie on the slices of its scan")
    affine[:3, 3] += affine[:3, 2] * indices.min()
    indices -= indices.min()
    check_volume_size((*header.shape, indices.max() + 1))
    dataset = open_dicom(path, stop_before_pixels=True)
    label_of = _labels_by_segment(dataset)
    voxels = np.zeros((indices.max() + 1, *header.shape), np.uint8)
    half = dataset.get("MaximumFractionalValue", 1) / 2
    for frame, (index, values) in enumerate(zip(indices, decode(path), strict=True)):
        if dataset.SegmentationType == "LABELMAP":
            voxels[index] = values
            continue
        segment = frame_item(dataset, frame, "SegmentIdentificationSequence")
        inside = values > half
        if voxels[index][inside].any():
            raise InputError("its segments overlap, and a mask has one label for each voxel")
        voxels[index][inside] = label_of[segment.ReferencedSegmentNumber]
    return upright_volume(voxels.T, path, Storage(affine=affine))


def write_segmentation(
    path: Path, mask: np.ndarray, like: Image, classes: Mapping[int, str]
) -> None:
    try:
        import highdicom
    except ModuleNotFoundError as error:
        raise InputError(
            "DICOM SEG needs highdicom. Install a C++ compiler and run `pip install highdicom`, "
            "or use .nii.gz or .nrrd"
        ) from error

    files = like.storage.files
    if not files or format_of(files[0]) != "dicom":
        raise InputError("DICOM SEG needs a scan that was read from DICOM; use .nii.gz or .nrrd")
    slices, affine = stack(Series("", tuple(map(read_header, files))), files[0].parent)
    stored, stored_affine = as_stored(mask, like)
    if stored.shape[2] != len(slices) or not np.allclose(affine, stored_affine):
        raise InputError("its scan's DICOM files have changed since they were read")
    # Frames go in the order of their sources: the files as stacked, or one file's own frames.
    frames = stored.T[np.argsort([each.frame for each in slices], kind="stable")]
    labels = [int(label) for label in np.unique(mask[mask > 0])] or [min(classes, default=1)]
    numbers = np.zeros(256, np.uint8)
    numbers[labels] = range(1, len(labels) + 1)
    tissue = highdicom.sr.CodedConcept("85756007", "SCT", "Tissue")
    segments = []
    for number, label in enumerate(labels, 1):
        name = " ".join(classes.get(label, f"Label {label}").replace("\\", "/").split())
        segment = highdicom.seg.SegmentDescription(
            segment_number=number,
            segment_label=name[:64] or f"Label {label}",
            segmented_property_category=tissue,
            segmented_property_type=tissue,
            algorithm_type="SEMIAUTOMATIC",
            algorithm_identification=highdicom.AlgorithmIdentificationSequence(
                "segssm",
                highdicom.sr.CodedConcept("123110", "DCM", "Artificial Intelligence"),
                version("napari-segssm"),
            ),
            display_color=highdicom.color.CIELabColor.from_rgb(*label_colour(label)),
        )
        segment.SegmentDescription = f"{MASK_MARK}, label {label}"
        segments.append(segment)
    segmentation = highdicom.seg.Segmentation(
        source_images=_sources(files),
        pixel_array=numbers[frames],
        segmentation_type="BINARY",
        segment_descriptions=segments,
        series_instance_uid=generate_uid(None),
        series_number=900,
        series_description="Segmentation (research use)",
        sop_instance_uid=generate_uid(None),
        instance_number=1,
        manufacturer="napari-segssm",
        manufacturer_model_name="segssm",
        software_versions=version("napari-segssm"),
        device_serial_number="0",
        omit_empty_frames=bool(mask.any()),
    )
    segmentation.SpecificCharacterSet = "ISO_IR 192"
    segmentation.save_as(path)


def _labels_by_segment(dataset: pydicom.Dataset) -> dict[int, int]:
    labels = {}
    for segment in dataset.SegmentSequence:
        ours = _DESCRIPTION.fullmatch(segment.get("SegmentDescription") or "")
        labels[segment.SegmentNumber] = int(ours[1]) if ours else segment.SegmentNumber
    if max(labels.values()) > 255:
        raise InputError(f"it has label {max(labels.values())}, but labels must lie in 0…255")
    return labels


def _sources(files: tuple[Path, ...]) -> list[pydicom.Dataset]:
    """The scan's headers, with stand-ins for whatever an anonymiser removed."""
    shared = ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")
    stand_ins = {keyword: generate_uid(None) for keyword in shared}
    sources = [open_dicom(file, stop_before_pixels=True) for file in files]
    for source in sources:
        source.decode()
        kind = EnhancedCTImageStorage if "NumberOfFrames" in source else CTImageStorage
        own = {"SOPInstanceUID": generate_uid(None), "SOPClassUID": kind}
        for keyword, value in (dict.fromkeys(_MAY_BE_BLANK, "") | stand_ins | own).items():
            if not source.get(keyword):
                setattr(source, keyword, value)
    return sources
