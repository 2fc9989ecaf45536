"""An upper abdomen with contrast, in Hounsfield units. The patient's left is at positive x."""

import numpy as np

from segssm.io import Image
from segssm.samples.sketch import Sketch, inside, lines

_SHAPE, _SPACING = (24, 256, 256), (6.0, 1.4, 1.4)
_AIR, _LUNG, _FAT, _FLUID, _MUSCLE, _BONE = -1000, -820, -100, 8, 55, 650


def abdomen(random: np.random.Generator) -> tuple[Image, np.ndarray]:
    # One texture for all slices, so that vessels and outlines continue from one to the next.
    texture = int(random.integers(2**32))
    voxels, spleen = np.empty(_SHAPE, np.int16), np.empty(_SHAPE, bool)
    for index, height in enumerate(np.linspace(-1, 1, _SHAPE[0]).tolist()):
        sketch = Sketch(np.random.default_rng(texture), _SHAPE[1:], _AIR)
        spleen[index] = _draw_slice(sketch, height)
        voxels[index] = sketch.values[..., 0] + random.normal(0, 9, _SHAPE[1:])
    affine = np.diag([*_SPACING[::-1], 1])[:, [2, 1, 0, 3]]
    return Image(voxels, spacing=_SPACING, affine=affine), spleen


def _draw_slice(sketch: Sketch, z: float) -> np.ndarray:
    """`z` runs from -1 at the kidneys to 1 at the lungs. Returns where the spleen is."""
    oval, fill = sketch.oval, sketch.fill
    wobble, fine = 0.025 * sketch.noise(9), sketch.noise(36)

    def organ(shape: np.ndarray, middle: float, reach: float) -> np.ndarray:
        return np.hypot(shape, ((z - middle) / reach) ** 2) + wobble

    body = oval(0, -0.03, 0.93, 0.72, power=2.3) + 0.15 * wobble
    for value, size in ((20, 1), (_FAT, 0.98), (_MUSCLE, 0.92), (_FAT, 0.83)):
        fill(value, body / size, 0.007)
    around = np.arctan2(np.abs(sketch.x), -sketch.y)
    ribs = np.hypot((body - 0.865) / 0.022, np.sin(6.5 * around + 2.5 * z) / 0.5)
    fill(_BONE, ribs + (around < 0.7), 0.25)
    cavity = body / 0.815
    diaphragm = oval(0, -0.12, 0.8, 0.62) / (1.3 - 0.6 * z)
    fill(_LUNG, np.maximum(cavity, 2 - diaphragm))

    liver = organ(
        np.minimum(oval(-0.45, -0.03, 0.36, 0.5, 0.2), oval(-0.2, -0.33, 0.4, 0.2)), 0.2, 1
    )
    liver = np.maximum(liver, cavity)
    fill(108, liver, 0.015)
    sketch.paint(175, inside(1.2 * liver) * 2 * (fine - 1.5))
    stomach = organ(oval(0.32, -0.2, 0.29, 0.22, 0.7), 0.3, 0.75)
    fill(75, stomach)
    fill(_FLUID, 1.15 * stomach)
    fill(_AIR, np.maximum(1.15 * stomach, sketch.y + 1.36), 0.01)
    for x, y in ((0.5, -0.22), (0.28, -0.4), (0.2, -0.15), (0.62, -0.05)):
        bowel = organ(oval(x, y, 0.09, 0.07, 5 * x + z), -0.9, 0.6)
        fill(85 + 15 * fine[..., None], bowel, 0.08)
        fill(20, 1.7 * bowel, 0.3)

    # A crescent against the ribs, hollowed by its neighbours.
    spleen = organ(oval(0.6, 0.25, 0.33, 0.19, -0.95), 0.1, 0.72)
    spleen = np.maximum(np.maximum(spleen, cavity), 2 - oval(0.36, 0.1, 0.17, 0.17))
    fill(118, spleen, 0.02)
    for side in (-1, 1):
        kidney = organ(oval(0.32 * side, 0.27, 0.12, 0.15, 0.5 * side), -0.8, 0.6)
        fill(_FAT, kidney / 1.15)
        fill(175, kidney, 0.05)
        fill(-40, kidney + 0.5 * oval(0.27 * side, 0.22, 0.08, 0.06), 0.1)
        fill(_MUSCLE, oval(0.17 * side, 0.5, 0.17, 0.11), 0.05)
    sketch.paint(-30, 0.5 * lines(fine, 0.2) * inside(oval(0, 0.52, 0.3, 0.08)))
    fill(190, oval(0.06, 0.07, 0.055, 0.055), 0.1)
    fill(140, oval(-0.12, 0.05, 0.06, 0.045), 0.1)
    for shape in (oval(0, 0.26, 0.125, 0.11), oval(0, 0.43, 0.1, 0.06), oval(0, 0.52, 0.02, 0.08)):
        fill(_BONE, shape, 0.05)
    fill(210, oval(0, 0.26, 0.105, 0.09), 0.08)
    fill(30, oval(0, 0.4, 0.045, 0.04), 0.1)
    return spleen < 1
