"""A photo's or a slice's mask with all that is known about it, and correcting it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from segssm.errors import InputError
from segssm.inference.assist.boxing import after_box
from segssm.inference.assist.clicking import after_click
from segssm.inference.assist.picture import Picture, View
from segssm.inference.assist.prompts import Box, Click, Segmenter
from segssm.inference.assist.regions import distances_from, largest_piece, nearest_piece, piece_at
from segssm.inference.assist.scene import Change, Scene
from segssm.inference.draft import Draft
from segssm.inference.strips import strips

# Beyond these odds, a model is no more often right.
_SUREST = 0.999


@dataclass(frozen=True, eq=False)
class Sheet:
    picture: Picture
    # Every class, on the picture's own pixels. It is never changed.
    mask: np.ndarray
    # The class to correct.
    label: int = 1
    draft: Draft | None = None
    # Which slice of the draft this is.
    index: int = 0
    # Earlier clicks for this class.
    clicks: Sequence[Click] = ()
    # The pixels that a person set by hand.
    by_hand: np.ndarray | None = None

    def corrected(
        self,
        sam: Segmenter,
        prompt: Click | Box,
        preview: Callable[[np.ndarray], object] | None = None,
    ) -> np.ndarray:
        """The mask after a click or a box.

        Where a crop has to be embedded first, `preview` is given a rougher answer meanwhile.
        """
        prompt = self._checked(prompt)
        picture = self.picture
        target = prompt if isinstance(prompt, Box) else self._target(self.mask, prompt)
        view = picture.view_of(target) if target else picture.whole
        if preview and picture.whole.embedded and not view.embedded:
            preview(self._answer(sam, picture.whole, prompt))
        mask = self._answer(sam, view, prompt)
        # Only now is it known how large the thing is.
        outcome = self._target(mask, prompt) if isinstance(prompt, Click) else None
        if outcome and (target is None or not view.frames(outcome, max(view.box.shape) // 50)):
            better = picture.view_of(outcome)
            if better is not view:
                if preview and not better.embedded:
                    preview(mask)
                mask = self._answer(sam, better, prompt)
        return mask

    def likely_views(self) -> list[View]:
        """What the next click will probably need."""
        whole = self.picture.whole
        if self.clicks:
            target = self._target(self.mask, self.clicks[-1])
        else:
            box = Box.around(largest_piece(whole.shrink(self.mask) == self.label))
            target = box and whole.box_on_plane(box)
        return [whole, self.picture.view_of(target)] if target else [whole]

    def scene(self, sam: Segmenter, view: View) -> Scene:
        belief = None
        if self.draft and self.label in self.draft.labels:
            maps = self.draft.probabilities.reshape(-1, *self.draft.probabilities.shape[-3:])
            chances = view.resample(maps[self.index, self.draft.labels.index(self.label)])
            chances = chances.clip(1 - _SUREST, _SUREST)
            belief = np.log(chances / (1 - chances))
        clicks = [view.click_on_grid(each) for each in self._kept if view.box.holds(*each[:2])]
        return Scene(sam, view, view.shrink(self.mask) == self.label, belief, clicks)

    def changed(self, view: View, change: Change, click: Click | None = None) -> np.ndarray:
        """The mask with `change` made, except to hand edits and other classes.

        Of those, the stretch that `click` is on may change, since the click says that it is wrong.
        """
        mask = self.mask.copy()
        # The grid is coarser than the mask, and would leave slivers along the old outline.
        where = ndimage.binary_dilation(change.where, np.ones((3, 3)))
        if (on_grid := Box.around(where)) is None:
            return mask
        box = view.box_on_plane(on_grid)
        released = self._released_by(click, box) if click else None
        # Bytes enlarge three times as fast as floats.
        levels = (change.logits * 16 + 128).clip(0, 255).astype(np.uint8)
        for rows in strips(box.slices[0], box.shape[1]):
            strip = box._replace(top=rows.start, bottom=rows.stop)
            part, free = mask[strip.slices], ~self._held(strip)
            inside = view.enlarge(levels, strip) >= 128
            flips = view.enlarge(where, strip) & (inside != (part == self.label))
            if click:
                flips &= inside == click.include
            if released is not None:
                free |= released[rows.start - box.top : rows.stop - box.top]
            np.copyto(part, inside * np.uint8(self.label), where=flips & free)
        return mask

    def _held(self, box: Box) -> np.ndarray:
        part = self.mask[box.slices]
        held = (part != 0) & (part != self.label)
        return held if self.by_hand is None else held | self.by_hand[box.slices]

    def _released_by(self, click: Click, box: Box) -> np.ndarray | None:
        """The held stretch of `box` that `click` contradicts, if it is on one."""
        row, column, _ = click
        on_held = box.holds(row, column) and self._held(Box(row, column, row + 1, column + 1)).all()
        if not on_held or honours(self.mask, self.label, click):
            return None
        alike = self.mask[box.slices] == self.mask[row, column]
        return piece_at(self._held(box) & alike, Click(row - box.top, column - box.left))

    @property
    def _kept(self) -> list[Click]:
        return [each for each in self.clicks if honours(self.mask, self.label, each)]

    def _answer(self, sam: Segmenter, view: View, prompt: Click | Box) -> np.ndarray:
        scene = self.scene(sam, view)
        if isinstance(prompt, Box):
            return self.changed(view, after_box(scene, view.box_on_grid(prompt)))
        mask = self.changed(view, after_click(scene, view.click_on_grid(prompt)), prompt)
        for click in (*self._kept, prompt):
            if not honours(mask, self.label, click):
                self._stamp(mask, click, radius=max(view.box.shape) // (2 * max(view.grid)))
        return mask

    def _stamp(self, mask: np.ndarray, click: Click, radius: int) -> None:
        """Honour a click that is finer than the grid."""
        row, column, include = click
        box = Box(row, column, row + 1, column + 1).widened(radius, mask.shape)
        part = mask[box.slices]
        disc = distances_from(Click(row - box.top, column - box.left), part.shape) <= radius
        part[disc & (part == mask[row, column])] = self.label * include

    def _target(self, mask: np.ndarray, click: Click) -> Box | None:
        """The box round `click` and the piece that it is about, if there is one nearby."""
        whole = self.picture.whole
        spot, region = whole.click_on_grid(click), whole.shrink(mask) == self.label
        # A piece may be too small to show on the grid.
        region[spot[:2]] |= mask[click[:2]] == self.label
        piece, distance = nearest_piece(region, spot)
        if (box := Box.around(piece)) is None or distance > max(box.shape):
            return None
        top, left, bottom, right = whole.box_on_plane(box)
        row, column, _ = click
        return Box(min(top, row), min(left, column), max(bottom, row + 1), max(right, column + 1))

    def _checked(self, prompt: Click | Box) -> Click | Box:
        rows, columns = self.mask.shape
        if isinstance(prompt, Box):
            if min((inside := prompt.widened(0, self.mask.shape)).shape) > 0:
                return inside
        elif self.picture.whole.box.holds(prompt.row, prompt.column):
            return prompt
        raise InputError(f"{prompt} is on no pixel of the image, which is {rows}×{columns}.")


def honours(mask: np.ndarray, label: int, click: Click) -> bool:
    return bool(mask[click.row, click.column] == label) == click.include
