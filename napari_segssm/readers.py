"""File > Open for scans and their masks: NIfTI, NRRD and DICOM, upright and to scale."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from segssm.errors import InputError

if TYPE_CHECKING:
    from segssm.io import Case, Image

LayerData = tuple[Any, dict[str, Any], str]

# In a layer's metadata: the `Image` on whose grid the layer lies, and its classes' names.
IMAGE_KEY = "segssm_image"
CLASSES_KEY = "segssm_classes"
# For a sample, its kind of image.
KIND_KEY = "segssm_kind"


def get_reader(path: str | list[str]) -> Callable[[str | list[str]], list[LayerData]] | None:
    from segssm.io.formats import format_of
    from segssm.io.walking import dicom_files

    def is_ours(path: Path) -> bool:
        if path.is_dir():
            return any(dicom_files(path, deep=True))
        return path.is_file() and path.stat().st_size > 0 and format_of(path) != "photo"

    return read_layers if all(map(is_ours, _as_paths(path))) else None


def read_layers(path: str | list[str]) -> list[LayerData]:
    """A layer for each scan, and for each mask, on its scan's grid if that is open."""
    from segssm.io import find_images, read_image

    paths = _as_paths(path)
    masks = [each for each in paths if _is_mask(each)]
    cases = find_images(each for each in paths if each not in masks)
    if any(each.is_dir() for each in paths):
        cases = _chosen([case for case in cases if case.series] or cases)
    images = [read_image(case.image, series=case.series) for case in cases]
    scans = [image for image in images if image.is_volume] + open_scans()
    layers = [image_layer(image, case.name) for image, case in zip(images, cases, strict=True)]
    # napari reads [(None,)] as "nothing to add", and an empty list as a failure.
    return [*layers, *(_mask_layer(mask, scans) for mask in masks)] or [(None,)]  # type: ignore[list-item]


def open_scans() -> list[Image]:
    """The scans in the current window, topmost first."""
    import napari

    viewer = napari.current_viewer()
    layers = reversed(viewer.layers) if viewer else ()
    images = [layer.metadata.get(IMAGE_KEY) for layer in layers]
    return list(dict.fromkeys(image for image in images if image and image.is_volume))


def _as_paths(path: str | list[str]) -> list[Path]:
    return [Path(each) for each in (path if isinstance(path, list) else [path])]


def _is_mask(path: Path) -> bool:
    from segssm.io import read_mask
    from segssm.io.formats import format_of
    from segssm.io.pairing import is_mask_file

    # An 8-bit scan has a mask's header, but not its values.
    with suppress(InputError):
        return is_mask_file(path) and (format_of(path) == "dicom" or read_mask(path).size > 0)
    return False


def _chosen(cases: list[Case]) -> list[Case]:
    """Ask which of a folder's series to open. A script with no window gets them all."""
    import napari

    if len(cases) < 2 or napari.current_viewer() is None:
        return cases
    from qtpy.QtWidgets import QApplication, QInputDialog

    from segssm.io import list_series

    folders = {case.image if case.image.is_dir() else case.image.parent for case in cases}
    found = [series for folder in folders for series in list_series(folder)]
    titles = {series.uid: series.title for series in found}
    slices = {series.uid: series.slices for series in found}
    cases = sorted(cases, key=lambda case: -slices.get(case.series or "", 0))
    choices = [f"{case.name}: {titles.get(case.series or '', 'photo')}" for case in cases]
    choice, accepted = QInputDialog.getItem(
        QApplication.activeWindow(), "Open DICOM", "Which series?", choices, editable=False
    )
    return [cases[choices.index(choice)]] if accepted else []


def _placement(image: Image) -> dict[str, Any]:
    # Never the affine: napari draws nothing for an oblique one, and its brush ignores it.
    scale = {"scale": image.spacing, "units": "mm"} if image.is_volume else {}
    return {**scale, "metadata": {IMAGE_KEY: image}}


def image_layer(image: Image, name: str) -> LayerData:
    from segssm.io.reading import SOFT_TISSUE_WINDOW

    options: dict[str, Any] = {"name": name, "rgb": not image.is_volume, **_placement(image)}
    # Air shows that the values are HU.
    if image.is_volume and image.pixels[len(image.pixels) // 2].min() < -100:
        options["contrast_limits"] = SOFT_TISSUE_WINDOW
    return image.pixels, options, "image"


def _mask_layer(path: Path, scans: list[Image]) -> LayerData:
    import numpy as np

    from segssm.io import read_mask
    from segssm.io.formats import split_suffix
    from segssm.io.palette import label_colour
    from segssm.io.reading import read_label_volume

    refusals = []
    for grid in scans or [read_label_volume(path)]:
        try:
            labels = read_mask(path, grid)
        except InputError as refusal:
            refusals.append(refusal)
            continue
        colormap: dict[int | None, Any] = {None: "transparent"}
        for label in range(1, 256):
            colormap[label] = np.divide((*label_colour(label), 255), 255)
        options = {"name": split_suffix(path.name)[0], "colormap": colormap, **_placement(grid)}
        return labels, options, "labels"
    # Shown anyway, it would lie over anatomy that it does not describe.
    raise refusals[0]
