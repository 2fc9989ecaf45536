"""What the names of folders and files say: image or mask, of which case, in which part."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from segssm.io.case import Part

_IMAGE_WORDS = r"images?|imgs?|originals?|inputs?|data|volumes?|scans?|photos?|frames?|jpegimages"
_MASK_WORDS = (
    r"masks?|labels?|ground ?truths?|gts?|segmentations?|segs?|annotations?|segmentationclass"
)
_IMAGE_FOLDER = re.compile(rf"\b(?:{_IMAGE_WORDS})\b")
# "train masks" and "masks png" hold masks, but "gt clinic 2024" may be anything.
_MASK_FOLDER = re.compile(
    rf"\b(?:{_MASK_WORDS})(?=(?: (?:tr|ts|va|train\w*|val\w*|test\w*|png|tiff?|nii))*$)"
)
_NNUNET_FOLDER = re.compile(r"^(images|labels)(tr|ts|va|val)$")
# ISIC pairs "Task1-2_Training_Input" with "Task1_Training_GroundTruth".
_TASK = re.compile(r"\b(?:task|part)\d(?: \d)?\b(?=.* (?:input|data|ground ?truth)$)")
_PARTS: dict[str, Part] = {
    **dict.fromkeys(("train", "training", "traindataset", "trainset"), "train"),
    **dict.fromkeys(("val", "va", "valid", "validation", "valset"), "val"),
    **dict.fromkeys(("test", "ts", "testing", "testdataset", "testset"), "test"),
}

_CERTAIN_ENDING = re.compile(r"(?:[-_ .](?:segmentation|mask)(?:_\d)?|\.seg)$")
_LIKELY_ENDING = re.compile(r"[-_ .](?:seg|gt|labels?|masks|anno|annotation|groundtruth)$")
_MASK_NAME = re.compile(rf"(?:{_MASK_WORDS})(?:[-_ ]?(\d.*))?")
_IMAGE_NAME = re.compile(rf"(?:{_IMAGE_WORDS})[-_ ]?(\d.*)")
_DIGITS = re.compile(r"(\d+)")


@dataclass(frozen=True)
class Place:
    """A folder's meaning."""

    # The same for a folder of images and the folder of their masks.
    key: tuple[str, ...]
    holds_masks: bool
    part: Part | None


@lru_cache(maxsize=4096)
def place_of(folders: tuple[str, ...]) -> Place:
    """Read a folder's path below the dataset's root, such as ("train", "Ground Truth")."""
    key: list[str] = []
    holds_masks, part = False, None
    for folder in folders:
        name = " ".join(re.findall(r"[^\W_]+", folded(folder))) or folder
        name = _TASK.sub("", _NNUNET_FOLDER.sub(r"\1 \2", name))
        name, masks = _MASK_FOLDER.subn("", name)
        name, images = _IMAGE_FOLDER.subn("", name)
        # The deepest folder decides: "Segmentation/images" holds images.
        holds_masks = bool(masks) or (holds_masks and not images)
        words = name.split()
        key += words
        if masks or images or len(words) == 1 or words[1:] in (["set"], ["dataset"]):
            part = next((_PARTS[word] for word in words if word in _PARTS), part)
    return Place(tuple(key), holds_masks, part)


def is_structural(folder: str) -> bool:
    """Whether a folder, like "images" or "train", is a piece of a dataset and not its root."""
    return all(word in _PARTS or word == "tr" for word in place_of((folder,)).key)


def mask_target(stem: str) -> tuple[str, bool] | None:
    """For a name like a mask's: its image's stem, and whether it is a mask even with no image.

    The stem is empty for a name like "segmentation", which belongs to the one image beside it.
    """
    stem = folded(stem)
    if match := _CERTAIN_ENDING.search(stem):
        return stem[: match.start()], True
    if match := _LIKELY_ENDING.search(stem):
        return stem[: match.start()], False
    if match := _MASK_NAME.fullmatch(stem):
        return match[1] or "", False
    return None


def other_stems(stem: str) -> list[str]:
    """What masks and tables may call an image: nnU-Net's "a_0000" is "a", "img07" is "07"."""
    stem = folded(stem)
    stems = [stem.removesuffix(end) for end in ("_0000", "_image", "_img") if stem.endswith(end)]
    return [*stems, match[1]] if (match := _IMAGE_NAME.fullmatch(stem)) else stems


def folded(name: str) -> str:
    """The same for names that Windows or macOS takes for one, or that macOS respells."""
    return unicodedata.normalize("NFC", name).casefold()


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts case_2 before case_10."""
    pieces = _DIGITS.split(name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name
