"""Small files made on the spot."""

from itertools import permutations, product
from pathlib import Path

import nibabel
import numpy as np
import PIL.Image
import pydicom
import SimpleITK
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage, generate_uid

FILES = Path(__file__).parents[1] / "files"
CT = np.load(FILES / "reference/ct.npy")
CT_LABELS = np.load(FILES / "reference/ct_labels.npy")
MASK = np.load(FILES / "reference/mask.npy").astype(np.uint8)
PHOTO = np.load(FILES / "reference/photo.npy")

AXIS_ORDERS = [
    np.column_stack([axes, steps])
    for axes in permutations(range(3))
    for steps in product((1, -1), repeat=3)
]


def save_picture(path, values, palette=None, **options):
    picture = PIL.Image.fromarray(values)
    if palette is not None:
        picture.putpalette(np.asarray(palette, np.uint8).tobytes())
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, **options)
    return path


def touch(root, *names):
    """Listing reads no pixels, so empty files will do."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def save_reordered(source, order, path):
    """The same scan in another axis order, by nibabel's arithmetic and not ours."""
    nibabel.load(FILES / source).as_reoriented(order).to_filename(path)
    return path


def assert_itk_agrees(path, mask, image):
    """SimpleITK finds each label at the millimetres where `image` puts it."""
    saved = SimpleITK.ReadImage(str(path))
    assert np.count_nonzero(SimpleITK.GetArrayViewFromImage(saved)) == np.count_nonzero(mask)
    indices = np.argwhere(mask)
    for index in indices[:: len(indices) // 50 + 1]:
        point = (image.affine @ [*index, 1])[:3].tolist()
        place = saved.TransformPhysicalPointToContinuousIndex(point)
        np.testing.assert_allclose(place, np.rint(place), atol=0.01)
        assert saved[[round(each) for each in place]] == mask[tuple(index)]


def clean_slices():
    """The reference scan's DICOM slices, from foot to head."""
    slices = [pydicom.dcmread(file) for file in (FILES / "dicom/clean").iterdir()]
    return sorted(slices, key=lambda each: each.ImagePositionPatient[2])


def save_slices(folder, slices, prefix="IM", **changes):
    folder.mkdir(parents=True, exist_ok=True)
    for index, each in enumerate(slices):
        each.update(changes)
        each.save_as(folder / f"{prefix}{index}.dcm")
    return folder


def save_dicom_photo(path, values, photometric, bits, **fields):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = SecondaryCaptureImageStorage, generate_uid()
    dataset.set_pixel_data(values, photometric, bits)
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.update(fields)
    dataset.save_as(path, enforce_file_format=True)
    return path
