"""Where the masks under evaluation come from: a model, or a folder."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from segssm.errors import InputError
from segssm.inference.preprocessing import resize_image
from segssm.io import Case, Image, read_mask
from segssm.io.fingerprint import group_fingerprint, image_fingerprint
from segssm.io.formats import split_suffix
from segssm.io.layout import other_stems

if TYPE_CHECKING:
    from segssm.inference.model import Model

# Images wait at full size for their batch to fill, so large ones get smaller batches.
WAITING_PIXELS = 24_000_000


@dataclass
class Sample:
    """A case on its way to being scored."""

    case: Case
    image: Image
    truth: np.ndarray
    planes: np.ndarray | None = None
    predicted: np.ndarray | None = None
    predicted_at_network_size: np.ndarray | None = None
    seen: bool = False
    problem: str | None = None


class ModelPredictions:
    def __init__(
        self, model: Model, *, flips: bool | None = None, pool_at: int | None = None
    ) -> None:
        self.model = model
        self.flips = model.card.flips if flips is None else flips
        self.pool_at = pool_at
        self.name = model.card.name
        self._seen = {*model.card.lineage.images, *model.card.lineage.groups}

    def prepare(self, sample: Sample) -> None:
        """The work that can be done ahead, in a thread."""
        case, image = sample.case, sample.image
        sample.planes = resize_image(image, self.model.card.preprocessing, case.slices)
        sample.seen = bool(self._seen) and (
            image_fingerprint(image) in self._seen
            or bool(case.group and group_fingerprint(case.group) in self._seen)
        )

    def complete(self, samples: Iterable[Sample]) -> Iterator[Sample]:
        batch: list[Sample] = []
        for sample in samples:
            batch.append(sample)
            if (
                sample.image.is_volume
                or len(batch) >= self.model.batch_size
                or sum(each.truth.size for each in batch) >= WAITING_PIXELS
            ):
                yield from self._predict(batch)
                batch = []
        if batch:
            yield from self._predict(batch)

    def _predict(self, batch: list[Sample]) -> Iterator[Sample]:
        planes = [each.planes for each in batch if each.planes is not None]
        found = self.model.predict_planes(np.concatenate(planes), flips=self.flips)
        shares = np.split(found, np.cumsum([len(each) for each in planes])[:-1])
        for sample, share in zip(batch, shares, strict=True):
            draft = self.model.draft_from(share, sample.image.shape, sample.case.slices)
            grid = (self.pool_at,) * 2 if self.pool_at else draft.probabilities.shape[-2:]
            small = replace(draft, shape=(*draft.shape[:-2], *grid))
            sample.predicted, sample.predicted_at_network_size = draft.mask, small.mask
            yield sample


class FolderPredictions:
    """Mask files named after the cases, their images or their true masks."""

    def __init__(self, folder: Path, cases: Sequence[Case]) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder")
        self.folder = folder
        self.name = folder.resolve().name
        files = defaultdict(list)
        for path in sorted(folder.iterdir()):
            stem, suffix = split_suffix(path.name)
            if suffix:
                files[stem.casefold()].append(path)
        stems = {case.name: _stems(case) for case in cases}
        # A name that fits two cases says nothing about which is meant.
        claims = Counter(stem for each in stems.values() for stem in each)
        self.files: dict[str, list[Path]] = {}
        for name, (own, *others) in stems.items():
            usable = [own, *(stem for stem in others if claims[stem] == 1)]
            if found := next((files[stem] for stem in usable if stem in files), None):
                self.files[name] = found
        if not self.files:
            raise InputError(f"{folder}: no mask here is named after a case, like {cases[0].name}")

    def prepare(self, sample: Sample) -> None:
        name = sample.case.name
        try:
            if name not in self.files:
                raise InputError(f"{self.folder}: there is no prediction for {name}")
            path, *rivals = self.files[name]
            if rivals:
                raise InputError(f"{path}: {rivals[0].name} is a second prediction for {name}")
            sample.predicted = read_mask(path, like=sample.image)
        except InputError as error:
            sample.predicted, sample.problem = np.zeros_like(sample.truth), str(error)

    def complete(self, samples: Iterable[Sample]) -> Iterable[Sample]:
        return samples


def _stems(case: Case) -> list[str]:
    own = [split_suffix(path.name)[0] for path in (case.image, case.mask) if path]
    return list(dict.fromkeys(stem.casefold() for stem in (case.name, *own, *other_stems(own[0]))))
