"""What a box changes."""

import numpy as np
from scipy import ndimage

from segssm.inference.assist.prompts import Box
from segssm.inference.assist.regions import largest_piece
from segssm.inference.assist.scene import Change, Scene
from segssm.inference.cleanup import fill_holes


def after_box(scene: Scene, box: Box) -> Change:
    """Outline the thing in `box`, in place of any earlier outline of the same thing."""
    allowed = np.zeros_like(scene.mask)
    # A box is drawn in haste, and may cut a little off.
    allowed[box.widened(1 + max(box.shape) // 20, allowed.shape).slices] = True
    # SAM's four answers together beat any one of them, and are a little tight.
    logits = np.where(allowed, scene.ask(scene.question(box=box)).logits.mean(0) + 1, -1)
    return replacing(scene.mask, logits, solid(logits > 0), within=allowed)


def solid(region: np.ndarray) -> np.ndarray:
    """Without the specks and pinholes that SAM leaves."""
    return fill_holes(largest_piece(region).view(np.uint8)).view(bool)


def replacing(
    mask: np.ndarray, logits: np.ndarray, found: np.ndarray, within: np.ndarray
) -> Change:
    """Draw `found`, and drop the pieces of `mask` that were an attempt at the same thing.

    Such a piece covers most of `found`, or lies mostly `within`. A neighbour that merely touches
    it is left alone.
    """
    pieces, count = ndimage.label(mask)
    size, covering, inside = (
        np.bincount(pieces[part], minlength=count + 1) for part in (mask, found, within)
    )
    same = (covering > found.sum() / 2) | (inside > size / 2)
    dropped = mask & same[pieces] & found.any()
    logits = np.where(found == (logits > 0), logits, np.where(found, 1, -1))
    return Change(logits, (found & ~mask) | (dropped & ~found))
