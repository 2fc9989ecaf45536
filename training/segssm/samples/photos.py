"""A mole, a polyp and a tongue. Each gives its picture, and where the target lies in it."""

import numpy as np

from segssm.io import Image
from segssm.samples.sketch import Sketch, inside, lines

Drawing = tuple[Image, np.ndarray]
_SHAPE = (600, 800)


def mole(random: np.random.Generator) -> Drawing:
    skin = Sketch(random, _SHAPE, np.array([222, 180, 164]) + random.normal(0, 6, 3))
    noise = skin.noise
    skin.paint((214, 150, 142), 0.2 + 0.12 * noise(7) + 0.08 * noise(40))
    skin.light(1 - 0.03 * lines(noise(45), 0.2))

    (x, y), size = random.uniform(-0.15, 0.15, 2), random.uniform(0.42, 0.6)
    lesion = skin.oval(x, y, 1.25 * size, size, random.uniform(0, np.pi))
    lesion = lesion + 0.07 * noise(6) + 0.04 * noise(16) + 0.02 * noise(45)
    skin.paint((172, 116, 84), 0.9 * inside(lesion, 0.08))
    network = lines(noise(75), 0.4) * (0.5 + 0.15 * noise(9))
    skin.paint((104, 60, 42), inside(lesion, 0.1) * network)
    skin.paint((66, 40, 36), inside(1.7 * lesion + 0.25 * noise(8), 0.45) * 0.8)
    skin.paint((50, 28, 24), inside(1.15 * lesion) * 2 * (noise(70) - 1.6))

    skin.light(1 - 0.22 * skin.oval(0, 0, 1.6, 1.6) ** 3)
    return _photo(skin), lesion < 1


def polyp(random: np.random.Generator) -> Drawing:
    wall = Sketch(random, _SHAPE, (208, 112, 76))
    noise = wall.noise
    wall.paint((226, 146, 98), 0.3 + 0.2 * noise(6))
    for cells, width in ((9, 0.05), (20, 0.09)):
        vessels = lines(noise(cells) + 0.12 * noise(50), width)
        wall.paint((160, 44, 36), vessels * (0.25 + 0.2 * noise(8)))
    # Folds ring the lumen, each in the shadow of the one before it.
    lumen = wall.oval(-0.55, -0.35, 1.1, 0.95, 0.5) + 0.025 * noise(6)
    fold = 3.2 * np.sqrt(lumen.clip(0)) % 1
    wall.light(np.tanh(0.1 + 1.3 * lumen) * (1.05 - 0.3 * fold**4 + 0.3 * fold**40))

    x, y = np.array([0.35, 0.2]) + random.uniform(-0.1, 0.1, 2)
    size = random.uniform(0.32, 0.4)
    growth = wall.oval(x, y, 1.15 * size, size, random.uniform(0, np.pi)) + 0.025 * noise(14)
    wall.paint((70, 22, 16), 0.7 * inside(wall.oval(x - 0.04, y - 0.04, 1.15 * size, size), 0.2))
    dome = np.sqrt((1 - growth**2).clip(0))
    shade = 0.72 + 0.3 * dome + 0.3 * (wall.y - y) + 0.025 * noise(30)
    wall.fill(shade[..., None] * [232, 128, 102], growth, 0.02)
    wall.paint((176, 58, 52), inside(growth) * 0.3 * lines(noise(90), 0.45))

    wet = inside(wall.oval(x + 0.05, y + 0.05, 0.15, 0.1), 0.5) + 0.5 * (noise(7) - 1).clip(0, 1)
    wall.paint((255, 248, 240), 4 * (noise(70) * wet - 0.8))
    field = np.maximum(wall.oval(0, 0, 1.2, 1.02, power=20), wall.oval(0, 0, 1.85, 1.85, power=1))
    wall.light(inside(field, 0.004))
    return _photo(wall), growth < 1


def tongue(random: np.random.Generator) -> Drawing:
    face = Sketch(random, _SHAPE, (22, 20, 24))
    noise, oval = face.noise, face.oval
    face.paint((190, 186, 172), 30 * (face.y - 0.8 + 0.15 * face.x**2))
    head = oval(0, -0.55, 1.2, 1.5)
    lit = 1 - 0.5 * head**3 + 0.015 * noise(8) + 0.015 * noise(150)
    face.fill(lit[..., None] * [172, 128, 104], head, 0.01)
    lips = oval(0, -0.36, 0.8, 0.52) + 0.01 * noise(10)
    face.fill((lit + 0.02 * noise(90))[..., None] * [146, 88, 88], lips, 0.05)
    face.fill((26, 10, 12), oval(0, -0.4, 0.68, 0.33, power=2.4))
    gaps = 1 - 0.5 * lines(np.sin(22 * face.x), 0.15)
    face.fill(gaps[..., None] * [196, 184, 160], oval(0, -0.7, 0.3, 0.05, power=3), 0.1)

    width, length = random.uniform(0.52, 0.6), random.uniform(0.52, 0.6)
    y = length - 0.6
    root, tip = oval(0, y, width, length, power=3.2), oval(0, y, width, length, power=2.1)
    body = np.where(face.y < y, root, tip) + 0.012 * noise(12)
    face.paint((48, 22, 22), 0.65 * inside(oval(0, y + 0.07, width + 0.02, length), 0.12))
    rounded = (1 - 0.3 * body**5) * (1 - 0.45 * (-face.y - 0.2).clip(0))
    surface = rounded + 0.04 * noise(220) + 0.015 * noise(25)
    face.fill(surface[..., None] * [186, 116, 122], body, 0.012)
    coat = inside(oval(0, y - 0.08, 0.7 * width, 0.7 * length) + 0.12 * noise(20), 0.4)
    face.paint(surface[..., None] * [190, 160, 152], 0.7 * coat * inside(body))
    furrow = lines(face.x + 0.008 * noise(14), 0.018) * inside(1.3 * body, 0.3)
    face.light(1 - 0.2 * furrow)
    face.paint((150, 62, 72), inside(body) * (noise(130) - 1.5))
    return _photo(face), body < 1


def _photo(sketch: Sketch) -> Image:
    return Image(sketch.grain(2).clip(0, 255).astype(np.uint8))
