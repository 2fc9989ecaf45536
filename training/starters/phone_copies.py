"""Make held-out BioHit tongues look like phone photos, to test for other framing, scale and light.

The scenes are real photographs, where training saw only drawn shapes.

    python training/starters/phone_copies.py biohit splits/tongue.json:test OUT
"""

import sys
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
import skimage.data
from PIL.Image import Image, Resampling

import segssm
from segssm.fit.sources import load_source
from segssm.fit.splits import select_cases

SCENES = ("astronaut", "coffee", "chelsea", "rocket")
FRAMES = ((900, 1200), (720, 1280), (1200, 900))


def phone_copy(
    photo: Image, mask: Image, scene: Image, rng: np.random.Generator
) -> tuple[Image, np.ndarray]:
    size = FRAMES[rng.integers(len(FRAMES))]
    left, top, right, bottom = mask.getbbox()
    centre = np.array([left + right, top + bottom]) / 2
    # The tongue spans 15 to 60% of the shorter side.
    scale = (right - left) / (rng.uniform(0.15, 0.6) * min(size))
    angle = np.radians(rng.uniform(-20, 20))
    turn = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    view = np.column_stack([turn, centre - turn @ (rng.uniform(0.35, 0.65, 2) * size)]).ravel()

    def placed(picture: Image) -> Image:
        return picture.transform(size, PIL.Image.Transform.AFFINE, view, Resampling.BILINEAR)

    y, x = np.mgrid[-1 : 1 : photo.height * 1j, -1 : 1 : photo.width * 1j]
    face = np.maximum((8 * (1 - np.hypot(x, y))).clip(0, 1) * 255, mask).astype(np.uint8)
    frame = PIL.ImageOps.fit(scene, size, centering=tuple(rng.random(2)))
    frame.paste(placed(photo), mask=placed(PIL.Image.fromarray(face)))
    warmth = rng.uniform(-0.25, 0.25)
    shade = np.linspace(*rng.uniform(0.6, 1.4, 2), size[0])[:, None]
    light = 2 ** rng.uniform(-1, 1.5) * np.array([1 + warmth, 1, 1 - warmth]) * shade
    pixels = ((np.asarray(frame) / 255) ** 2.2 * light).clip(0, 1) ** (1 / 2.2) * 255
    return PIL.Image.fromarray(pixels.astype(np.uint8)), np.asarray(placed(mask)) > 127


def main(data: str, split: str, out: str) -> None:
    rng = np.random.default_rng(0)
    for folder in ("images", "masks"):
        Path(out, folder).mkdir(parents=True)
    for index, case in enumerate(select_cases(load_source(data), split)):
        photo = PIL.Image.fromarray(segssm.read_image(case.image).pixels)
        mask = PIL.Image.fromarray(segssm.read_mask(case.mask) * 255)
        scene = PIL.Image.fromarray(getattr(skimage.data, SCENES[index % len(SCENES)])())
        picture, drawn = phone_copy(photo, mask, scene, rng)
        picture.save(Path(out, "images", f"{case.name}.jpg"), quality=80)
        segssm.write_mask(Path(out, "masks", f"{case.name}.png"), drawn.astype(np.uint8))


if __name__ == "__main__":
    main(*sys.argv[1:])
