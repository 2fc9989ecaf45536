"""Simulated clicks with their right answers, for assist_fit.py."""

import numpy as np
from assist_user import dice, examples, next_click
from scipy import ndimage
from scipy.special import expit

import segssm
from segssm.inference.assist.clicking import after_click
from segssm.inference.assist.mistake import Mistake
from segssm.inference.assist.picture import Picture
from segssm.inference.assist.prompts import Answers, Click, Question
from segssm.inference.assist.regions import deepest, depth, pieces_touching
from segssm.inference.assist.sheet import Sheet
from segssm.io import read_dataset

# The other validation images are left for judging changes to the method.
VALIDATION = {"dermoscopy": [90], "colonoscopy": [40, 70]}
# A model drafts its own training images too well, so most of those are taken for being hard.
TRAINING = {"dermoscopy": [1500], "colonoscopy": [400, 550]}
HARD, EASY_ONES = 0.86, 130
SLICES = 50
PIXELS = 1024


def cases(arguments):
    """(image, truth, drafts). The organs teach that there is more than lesions and polyps."""
    random = np.random.default_rng(0)
    for kind in TRAINING:
        model = segssm.load_model(getattr(arguments, kind))
        for image, truth, _ in examples(arguments, kind, "val", VALIDATION[kind]):
            yield image, truth, [model.predict(image)]
        for image, truth, _ in examples(arguments, kind, "train", TRAINING[kind]):
            if dice((draft := model.predict(image)).mask, truth) < HARD:
                yield image, truth, [draft]
            elif random.random() < EASY_ONES / sum(TRAINING[kind]):
                yield image, truth, [draft, model.predict(faded(image, random))]
    slices = read_dataset(arguments.data / "abdomen-slices").cases
    for index in np.random.default_rng(0).permutation(len(slices))[:SLICES]:
        image = segssm.read_image(slices[index].image)
        mask = segssm.read_mask(slices[index].mask, like=image)
        organs = [each for each in np.unique(mask)[1:] if np.mean(mask == each) > 0.002]
        for organ in random.permutation(organs)[:1]:
            yield image, mask == organ, [None]


def faded(image, random):
    pixels = image.pixels / 255
    mean = pixels.mean((0, 1))
    pixels = (mean + (pixels - mean) * random.uniform(0.25, 0.8)) ** random.lognormal(0, 0.25, 3)
    return segssm.Image((255 * pixels).astype(np.uint8))


def lumps(shape, size, random):
    noise = ndimage.gaussian_filter(random.normal(size=shape), size)
    return noise / noise.std()


def bloated(truth, random):
    """A draft that takes in far too much, as the drafts of small faint targets can."""
    margin = random.uniform(0.05, 0.25) * max(truth.shape)
    odds = depth(truth) + margin * (1 + 0.4 * lumps(truth.shape, margin / 2, random))
    chances = expit(odds / random.uniform(2, 8)).astype(np.float32)
    return segssm.Draft(chances[None], (1,), truth.shape)


def lobed(truth, random):
    """The target with bulges and bays that nothing in the image shows."""
    inside = depth(truth)
    uneven = inside + 0.4 * inside.max() * lumps(truth.shape, inside.max() / 3, random)
    target = pieces_touching(uneven > 0, truth)
    return target if target.sum() > 60 else truth


class DeafSam:
    """Keeps to its first impression whatever is clicked, as SAM does where an outline is unseen."""

    def __init__(self, sam, picture, region, random):
        point = np.divide([deepest(region)], (*region.shape, 1))
        logits, scores = sam.answer(picture.whole.pixels, Question(point))
        if random.random() < 0.5:
            logits = logits[[scores.argmax()] * len(scores)]
        self.impression = logits * random.uniform(1, 3), scores

    def answer(self, pixels, *questions):
        return Answers.joined(self.impression for _ in questions)


def odd_target(truth, random):
    """What another person might be after: a wide margin, or only some of it."""
    inside = depth(truth)
    margin = inside > -random.uniform(0.2, 0.9) * inside.max()
    some = truth & (lumps(truth.shape, inside.max() / 3, random) > 0)
    target = margin if random.random() < 0.7 else some
    return target if target.sum() > 60 else truth


def lessons(sam, image, truth, drafts, weigh, count, random):
    """`count` clicks, from no draft or from one that is too tight, too wide or as it came."""
    picture, draft = Picture(image.pixels), drafts[random.integers(len(drafts))]
    if draft and random.random() < 0.06:
        sam, truth = DeafSam(sam, picture, truth, random), lobed(truth, random)
    elif random.random() < 0.22:
        draft = None
    elif random.random() < (0.3 if truth.mean() < 0.03 else 0.02):
        draft, count = bloated(truth, random), min(3 * count, 20)
    truth = odd_target(truth, random) if random.random() < 0.06 else truth
    threshold = random.choice([0.12, 0.5, 0.5, 0.5, 0.85])
    mask = draft.mask_at(threshold) if draft else np.zeros(truth.shape, np.uint8)
    clicks, careless = [], random.random() < 0.4
    view, seen = picture.whole, []

    def noting(evidence):
        seen.append(evidence)
        return weigh(evidence)

    while len(clicks) < count and dice(mask, truth) < 0.995:
        click, right = next_click(mask, truth, random if careless else None), truth & (mask > 0)
        if right.any() and random.random() < 0.03:
            # People also click on what is right already.
            click = Click(*random.choice(np.argwhere(right)).tolist())
        sheet = Sheet(picture, mask, draft=draft, clicks=tuple(clicks))
        scene, spot = sheet.scene(sam, view), view.click_on_grid(click)
        mask = sheet.changed(view, after_click(scene, spot, noting), click)
        yield from lesson(seen.pop(), Mistake(scene, spot), view.shrink(truth), random)
        clicks.append(click)


def lesson(evidence, mistake, truth, random):
    """A sample of the pixels that could change, mostly doubtful ones, weighted to undo that."""
    mask, target = mistake.scene.mask, truth.sum()
    free = ~mask if mistake.click.include else mistake.subject
    if not free.any():
        return
    wrong, reach = mask != truth, min(mistake.half_width, target**0.5 / 2)
    near_click = np.exp(-mistake.away / (5 * reach))
    to_edge = np.minimum(np.abs(depth(truth)), np.abs(mistake.scene.inside))
    chances = np.exp(-to_edge / (1.5 * reach)) * (0.15 + near_click)
    chances = (free * (chances + wrong * (0.05 + 0.3 * near_click) + 0.02)).ravel().astype(float)
    chances /= chances.sum()
    chosen = random.choice(len(chances), PIXELS, p=chances)
    yield evidence._asdict() | {
        "answers": evidence.answers[:, chosen],
        "clues": evidence.clues[:, chosen],
        "wrong": wrong.ravel()[chosen],
        "weight": 1 / (chances[chosen] * target),
        "sign": mistake.sign,
        "earlier": len(mistake.earlier),
        "area": mask.sum() / target,
        "overlap": (mask & truth).sum() / target,
    }
