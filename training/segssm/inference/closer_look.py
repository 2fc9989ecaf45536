"""Finding the target in the whole picture, then outlining it in a crop that keeps more detail."""

from collections.abc import Callable

import torch
from torch import Tensor

from segssm.inference.card import ModelCard
from segssm.inference.cleanup import bounding_box
from segssm.inference.preprocessing import rescale

# The crop's size against the find's, within the range that training's crops cover.
CONTEXT = 1.6
# The first look keeps a say, since only it saw the surroundings.
SECOND_WEIGHT = 0.7


def look_twice(look: Callable[[Tensor], Tensor], pictures: Tensor, card: ModelCard) -> Tensor:
    """Probabilities on the grid of `pictures`. `look` gives them at the network's size."""
    size, zoom = card.preprocessing.size, card.preprocessing.zoom
    first = look(rescale(pictures, size))
    found = rescale(first, pictures.shape[2:])
    if zoom == 1:
        return found
    crops = {}
    for index, drawn in enumerate((first.sum(1) > 0.5).byte().cpu().numpy()):
        if box := bounding_box(card.cleanup.apply(drawn) > 0):
            share = CONTEXT * max((s.stop - s.start) / n for s, n in zip(box, size, strict=True))
            if share < 1:
                sides = zip(box, size, pictures.shape[2:], strict=True)
                crops[index] = [_around(*side, max(share, 1 / 3)) for side in sides]
    if crops:
        views = [rescale(pictures[None, index, :, *crop], size) for index, crop in crops.items()]
        for (index, crop), second in zip(crops.items(), look(torch.cat(views)), strict=True):
            part = found[index, :, *crop]
            part.lerp_(rescale(second[None], part.shape[1:])[0], SECOND_WEIGHT)
    return found


def _around(span: slice, coarse: int, fine: int, share: float) -> slice:
    """`share` of an axis of `fine` pixels, as nearly centred on the coarse `span` as fits."""
    length = round(share * fine)
    start = round((span.start + span.stop) / 2 * fine / coarse - length / 2)
    start = min(max(start, 0), fine - length)
    return slice(start, start + length)
