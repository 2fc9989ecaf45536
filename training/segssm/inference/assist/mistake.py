"""What a click says about the mistake under it. People aim at the middle of the worst one."""

from dataclasses import dataclass
from functools import cached_property
from math import dist

import numpy as np

from segssm.inference.assist.prompts import Box, Click
from segssm.inference.assist.regions import distances_from, nearest_piece
from segssm.inference.assist.scene import Scene


@dataclass(frozen=True, eq=False)
class Mistake:
    scene: Scene
    click: Click

    @property
    def sign(self) -> int:
        return 1 if self.click.include else -1

    @cached_property
    def already(self) -> np.ndarray:
        """The pixels that are as the click wants its own to be."""
        return self.scene.mask == self.click.include

    @cached_property
    def subject(self) -> np.ndarray:
        """The piece of the mask that the click is about; empty if it is about something new."""
        region, distance = nearest_piece(self.scene.mask, self.click)
        box = Box.around(region)
        if box and self.click.include and distance > 0.75 * max(box.shape):
            return np.zeros_like(region)
        return region

    @cached_property
    def earlier(self) -> list[Click]:
        """The clicks on or around the subject. The more there are, the less is still wrong."""
        if (box := Box.around(self.subject)) is None:
            return []
        around = box.widened(max(box.shape) // 2, self.subject.shape)
        return [each for each in self.scene.clicks if around.holds(each.row, each.column)]

    @cached_property
    def away(self) -> np.ndarray:
        """Each pixel's distance from the click."""
        return distances_from(self.click, self.subject.shape)

    @property
    def to_border(self) -> int:
        (row, column, _), (rows, columns) = self.click, self.subject.shape
        return min(row + 1, column + 1, rows - row, columns - column)

    @cached_property
    def half_width(self) -> float:
        """A mistake ends at the outline, at the border, or on the way to a contrary click."""
        click, scene = self.click, self.scene
        contrary = (each for each in scene.clicks if each.include != click.include)
        halfway = (dist(each[:2], click[:2]) / 2 for each in contrary)
        return max(min([scene.to_outline(click), self.to_border, *halfway]), 1)

    def across(self, distance: float) -> tuple[int, int]:
        """The pixel at `distance` from the click on the side away from the outline."""
        ring = (self.away >= distance) & (self.away < distance + 1)
        remoteness = np.where(ring, -self.sign * self.scene.inside, -np.inf)
        return divmod(int(remoteness.argmax()), ring.shape[1]) if ring.any() else self.click[:2]
