"""Soft shapes and textures, on a grid whose rows run from -1 to 1 and whose pixels are square."""

import math

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike


class Sketch:
    def __init__(self, random: np.random.Generator, shape: tuple[int, int], ground: ArrayLike):
        self.random = random
        self.shape = rows, columns = shape
        y, x = np.indices(shape, np.float32)
        self.y, self.x = 2 * y / rows - 1, (2 * x - columns) / rows
        self.values = np.full((*shape, np.size(ground)), ground, np.float32)

    def noise(self, cells: int) -> np.ndarray:
        """Smooth noise with a spread near 1, and this many bumps from top to bottom."""
        rows, columns = self.shape
        coarse = self.random.standard_normal((cells, cells * columns // rows), np.float32)
        enlarged = PIL.Image.fromarray(coarse).resize((columns, rows), PIL.Image.Resampling.BICUBIC)
        return np.asarray(enlarged)

    def oval(
        self, x: float, y: float, width: float, height: float, turn: float = 0, power: float = 2
    ) -> np.ndarray:
        """0 at the centre and 1 on the edge. The sizes are radii, and `power` squares it off."""
        right, down = self.x - x, self.y - y
        along = right * math.cos(turn) + down * math.sin(turn)
        across = down * math.cos(turn) - right * math.sin(turn)
        return (np.abs(along / width) ** power + np.abs(across / height) ** power) ** (1 / power)

    def paint(self, value: ArrayLike, opacity: np.ndarray) -> None:
        self.values += (np.asarray(value, np.float32) - self.values) * opacity.clip(0, 1)[..., None]

    def fill(self, value: ArrayLike, shape: np.ndarray, softness: float = 0.03) -> None:
        self.paint(value, inside(shape, softness))

    def light(self, gain: np.ndarray) -> None:
        self.values *= gain[..., None]

    def grain(self, spread: float) -> np.ndarray:
        """The picture with a sensor's noise."""
        return self.values + self.random.normal(0, spread, (*self.shape, 1))


def inside(shape: np.ndarray, softness: float = 0.03) -> np.ndarray:
    """From 1 within a shape to 0 outside, across an edge that is `softness` of its size."""
    return 0.5 + 0.5 * np.tanh((1 - shape) / softness)


def lines(noise: np.ndarray, width: float) -> np.ndarray:
    """Winding lines, where smooth noise crosses zero."""
    return np.exp(-((noise / width) ** 2))
