"""A network with its card: the thing that predicts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor

from segssm.errors import InputError
from segssm.inference.card import ModelCard
from segssm.inference.closer_look import look_twice
from segssm.inference.device import choose_device
from segssm.inference.draft import Draft
from segssm.inference.graphs import Graphs
from segssm.inference.model_file import ModelName, card_metadata, read_card, resolve_model
from segssm.inference.preprocessing import from_slice_axes, normalise, resize_image
from segssm.inference.weights import compress_weights, read_weights
from segssm.io.atomic import atomic_write
from segssm.io.image import Image
from segssm.kernels.backends import backend_for, use_backend
from segssm.networks.base import SegmentationNetwork
from segssm.networks.build import build_network

# Pixels per batch. On a CPU, larger batches fall out of the cache and run slower.
_BATCH_PIXELS = {"cpu": 4 * 256 * 256, "cuda": 16 * 256 * 256}

Progress = Callable[[int, int], None]


def probabilities_from(logits: Tensor, activation: str) -> Tensor:
    """One channel per class, without the background."""
    logits = logits.float()
    return logits.sigmoid() if activation == "sigmoid" else logits.softmax(1)[:, 1:]


class Model:
    """Use `load_model` to get one.

    Example:
        >>> image = segssm.read_image("lesion.jpg")
        >>> mask = segssm.load_model("dermoscopy").predict(image).mask
    """

    def __init__(self, card: ModelCard, network: SegmentationNetwork) -> None:
        self.card = card
        self.network = network
        self.graphs = Graphs()

    @property
    def device(self) -> torch.device:
        return self.network.head.weight.device

    @property
    def batch_size(self) -> int:
        rows, columns = self.card.preprocessing.size
        return max(1, _BATCH_PIXELS[self.device.type] // (rows * columns))

    def predict(
        self,
        image: Image,
        *,
        flips: bool | None = None,
        slices: Sequence[int] | None = None,
        progress: Progress | None = None,
    ) -> Draft:
        """Segment a photo, or a scan by axial slices.

        Args:
            flips: Average over the four mirror images, which takes up to four times as long.
                By default, as the model's card says.
            slices: Segment only these slices of a scan, and leave the rest empty.
            progress: Called with the planes done and their total. It may raise to cancel.
        """
        planes = resize_image(image, self.card.preprocessing, slices)
        found = self.predict_planes(planes, flips=flips, progress=progress)
        return self.draft_from(found, image.shape, slices)

    def predict_many(
        self, images: Iterable[Image], *, flips: bool | None = None
    ) -> Iterator[Draft]:
        """Like `predict` for each image, but faster, since photos share batches."""
        preprocessing = self.card.preprocessing
        resized = ((resize_image(image, preprocessing), image.shape) for image in images)
        return self.predict_resized(resized, flips=flips)

    def predict_resized(
        self, resized: Iterable[tuple[np.ndarray, tuple[int, ...]]], *, flips: bool | None = None
    ) -> Iterator[Draft]:
        """`predict_many` from each image's `resize_image` and shape, for reading ahead."""
        waiting = iter(resized)
        while first := next(waiting, None):
            group = [first, *islice(waiting, max(0, self.batch_size - len(first[0])))]
            found = self.predict_planes(np.concatenate([each for each, _ in group]), flips=flips)
            for planes, shape in group:
                yield self.draft_from(found[: len(planes)], shape)
                found = found[len(planes) :]

    @torch.no_grad()
    def predict_planes(
        self, planes: np.ndarray, *, flips: bool | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        """From resized planes (n, h, w, 3) to probabilities (n, classes, h, w)."""
        if self.network.training:
            self.network.eval()
        look = partial(self._look, flips=self.card.flips if flips is None else flips)
        found = np.empty((len(planes), len(self.card.classes), *planes.shape[1:3]), np.float32)
        for start in range(0, len(planes), self.batch_size):
            batch = torch.from_numpy(planes[start : start + self.batch_size]).to(self.device)
            pictures = batch.permute(0, 3, 1, 2).float()
            found[start : start + len(batch)] = look_twice(look, pictures, self.card).cpu().numpy()
            if progress:
                progress(start + len(batch), len(planes))
        return found

    def draft_from(
        self, found: np.ndarray, shape: tuple[int, ...], slices: Sequence[int] | None = None
    ) -> Draft:
        """The draft for an image of `shape`, given `predict_planes` of its planes."""
        if len(shape) == 2:
            return Draft(found[0], self.card.labels, shape, self.card.cleanup)
        found = from_slice_axes(found, self.card.preprocessing.slice_axes)
        if slices is not None:
            whole = np.zeros((shape[0], *found.shape[1:]), np.float32)
            whole[list(slices)] = found
            found = whole
        return Draft(found, self.card.labels, shape, self.card.cleanup)

    def save(self, path: str | PathLike[str], *, compress: bool = False) -> None:
        """Write a model file, replacing `path`. `compress` makes it about a quarter the size."""
        state = self.network.state_dict()
        weights = {name: tensor.cpu().contiguous().numpy() for name, tensor in state.items()}
        stored = compress_weights(weights) if compress else weights
        with atomic_write(Path(path)) as temporary:
            temporary.write_bytes(safetensors.numpy.save(stored, card_metadata(self.card)))

    def _look(self, pictures: Tensor, *, flips: bool) -> Tensor:
        batch = normalise(pictures, self.card.preprocessing)
        mirrors = [[], [2], [3], [2, 3]] if flips else [[]]
        # One photo's mirror images share a pass.
        views = torch.cat([batch.flip(axes) for axes in mirrors]).split(self.batch_size)
        found = torch.cat([self._probabilities(each) for each in views]).split(len(batch))
        return torch.stack(
            [each.flip(axes) for each, axes in zip(found, mirrors, strict=True)]
        ).mean(0)

    def _probabilities(self, batch: Tensor) -> Tensor:
        logits = self.graphs.run(self.network, batch, watch=self.network)
        return probabilities_from(logits, self.card.activation)


def load_model(model: ModelName, *, device: str = "auto", backend: str = "auto") -> Model:
    """Load a starter model by name, or a model file. A named `backend` holds for the process."""
    path = resolve_model(model)
    card = read_card(path)
    target = choose_device(device)
    if backend != "auto":
        use_backend(backend)
        backend_for(target)
    # Initial values are about to be replaced, and must not advance the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        network = build_network(card.network, card.outputs)
    try:
        network.load_state_dict({n: torch.from_numpy(v) for n, v in read_weights(path).items()})
    except RuntimeError:
        raise InputError(f"{path}: the weights do not fit the network on the card.") from None
    return Model(card, network.to(target).eval())
