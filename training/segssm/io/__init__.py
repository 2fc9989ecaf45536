"""Photos, scans, masks and dataset folders. Needs no torch."""

from segssm.io.case import Case
from segssm.io.dataset import Dataset, read_dataset
from segssm.io.image import Image
from segssm.io.listing import find_images, mask_suffix
from segssm.io.reading import list_series, read_image, read_mask, read_thumbnail
from segssm.io.writing import write_mask

__all__ = [
    "Case",
    "Dataset",
    "Image",
    "find_images",
    "list_series",
    "mask_suffix",
    "read_dataset",
    "read_image",
    "read_mask",
    "read_thumbnail",
    "write_mask",
]
