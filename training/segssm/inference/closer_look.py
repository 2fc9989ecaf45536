"""Finding the target in the whole picture, then outlining it in a crop that keeps more detail."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from segssm.inference.card import ModelCard
from segssm.inference.cleanup import bounding_box

# The crop's size against the find's, within the range that training's crops cover.
CONTEXT = 1.5
# The first look keeps a say, since only it saw the surroundings.
SECOND_WEIGHT = 0.7


def look_twice(look: Callable[[Tensor], Tensor], pictures: Tensor, card: ModelCard) -> Tensor:
    """Probabilities on the grid of `pictures`. `look` gives them at the network's size."""
    size, zoom = card.preprocessing.size, card.preprocessing.zoom
    first = look(rescale(pictures, size))
    found = rescale(first, pictures.shape[2:])
    if zoom == 1:
        return found
    crops = []
    for index, drawn in enumerate((first.sum(1) > 0.5).byte().cpu().numpy()):
        if box := bounding_box(card.cleanup.apply(drawn) > 0):
            share = CONTEXT * max((s.stop - s.start) / n for s, n in zip(box, size, strict=True))
            if share < 1:
                sides = zip(box, size, pictures.shape[2:], strict=True)
                rows, columns = (_around(*side, max(share, 1 / 3)) for side in sides)
                crops.append((index, slice(None), rows, columns))
    if crops:
        views = [rescale(pictures[crop][None], size) for crop in crops]
        for crop, second in zip(crops, look(torch.cat(views)), strict=True):
            part = found[crop]
            part.lerp_(rescale(second[None], part.shape[1:])[0], SECOND_WEIGHT)
    return found


def rescale(batch: Tensor, size: tuple[int, ...]) -> Tensor:
    """Bring floats (batch, channels, H, W) to `size`."""
    factor = batch.shape[2] // size[0]
    if batch.shape[2:] == (factor * size[0], factor * size[1]):
        return F.avg_pool2d(batch, factor) if factor > 1 else batch
    return F.interpolate(batch, size, mode="bilinear", antialias=factor > 0)


def _around(span: slice, coarse: int, fine: int, share: float) -> slice:
    """`share` of an axis of `fine` pixels, as nearly centred on the coarse `span` as fits."""
    length = round(share * fine)
    start = round((span.start + span.stop) / 2 * fine / coarse - length / 2)
    start = min(max(start, 0), fine - length)
    return slice(start, start + length)
