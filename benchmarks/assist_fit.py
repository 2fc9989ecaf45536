"""Fits the judge that weighs a click's evidence, on validation images alone.

python benchmarks/assist_fit.py DATA [--keep FOLDER]

Each round clicks with the judge of the round before, so that it learns from its own mistakes.
"""

from functools import partial

import numpy as np
import safetensors.numpy
import torch
from assist_user import GOAL, KeptSam, dice, examples, next_click, parser

import segssm
from segssm.inference.assist.clicking import after_click
from segssm.inference.assist.evidence import Evidence, gather
from segssm.inference.assist.judge import WEIGHTS, judge
from segssm.inference.assist.picture import Picture
from segssm.inference.assist.prompts import Click
from segssm.inference.assist.regions import depth
from segssm.inference.assist.sheet import Sheet

IMAGES = {"dermoscopy": [90], "colonoscopy": [40, 70]}
# The fewest and the most clicks an image in each round.
ROUNDS = ((2, 2), (2, 6), (2, 4))
PIXELS, PIXELS_A_STEP, STEPS = 768, 256, 2000


def by_majority(evidence):
    return 4 * np.tanh(evidence.answers / 2).mean(0)


def lessons(sam, image, truth, draft, weigh, least, most, random):
    """Clicks from a varied start: no draft, or one that is too tight, too wide or as it came."""
    draft = draft if random.random() < 0.8 else None
    threshold = random.choice([0.12, 0.25, 0.5, 0.5, 0.5, 0.75, 0.9])
    mask = draft.mask_at(threshold) if draft else np.zeros(truth.shape, np.uint8)
    picture, clicks, careless = Picture(image.pixels), [], random.random() < 0.35
    view = picture.whole
    if random.random() < 0.05:
        least = most = 10
    while len(clicks) < least or (len(clicks) < most and dice(mask, truth) < GOAL):
        click, right = next_click(mask, truth, random if careless else None), truth & (mask > 0)
        if right.any() and (click is None or random.random() < 0.06):
            # People also click on what is right already.
            click = Click(*random.choice(np.argwhere(right)).tolist())
        sheet, seen = Sheet(picture, mask, draft=draft, clicks=tuple(clicks)), []
        scene = sheet.scene(sam, view)
        change = after_click(scene, view.click_on_grid(click), partial(noting, seen, weigh))
        yield lesson(seen[0], scene.mask, view.shrink(truth), click.include, random)
        mask = sheet.changed(view, change, click)
        clicks.append(click)


def noting(seen, weigh, scene, click):
    seen.append(gather(scene, click))
    return weigh(seen[-1]).reshape(scene.mask.shape)


def lesson(evidence, mask, truth, include, random):
    """A sample of the pixels, mostly doubtful ones, with weights that undo that bias."""
    near_edge = np.exp(-np.abs(depth(truth)) * 5 / max(truth.sum() ** 0.5, 8))
    chances = (near_edge + (truth != mask) + 0.3 * truth + 0.03).ravel()
    chances /= chances.sum()
    chosen = random.choice(len(chances), PIXELS, p=chances)
    return {
        "answers": evidence.answers[:, chosen],
        "traits": evidence.traits,
        "clues": evidence.clues[:, chosen],
        "include": [include],
        "truth": truth.ravel()[chosen],
        "already": mask.ravel()[chosen] == include,
        "weight": 1 / (chances[chosen] * PIXELS_A_STEP * truth.sum()),
    }


def loss(weights, batch):
    traits = batch["traits"] + 0.07 * torch.randn_like(batch["traits"])
    odds = judge(Evidence(batch["answers"], traits, batch["clues"]), weights, torch)
    odds = torch.where(batch["already"] > 0, 12.0, odds) * (2 * batch["include"] - 1)
    truth, weight = batch["truth"], batch["weight"]
    surprise = torch.nn.functional.binary_cross_entropy_with_logits(odds, truth, reduction="none")
    surprise = (surprise * weight * (1 - batch["already"])).sum(1)
    drawn = weight * odds.sigmoid()
    soft_dice = 2 * (drawn * truth).sum(1) / (drawn + weight * truth).sum(1)
    # By logarithms, going from 0.85 to 0.95 counts for as much as from 0.25 to 0.65.
    return (torch.log(surprise + 0.15) + torch.log(1.05 - soft_dice)).mean()


def fit(taught, steps):
    torch.manual_seed(0)
    data = {key: torch.tensor(np.float32([each[key] for each in taught])) for key in taught[0]}
    shapes = {
        "traits": (12, data["traits"].shape[2]),
        "trust": (3, 12),
        "worth": (24, 12),
        "pixels": (24, 6 + data["clues"].shape[1]),
        "hidden": (16, 24),
        "verdict": (1, 16),
    }
    weights = {}
    for name, (outputs, inputs) in shapes.items():
        scale = (0.1 if name == "worth" else 1) / inputs**0.5
        weights[f"{name}.weight"] = (scale * torch.randn(outputs, inputs)).requires_grad_()
        weights[f"{name}.bias"] = torch.zeros(outputs, 1, requires_grad=True)
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.07)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, steps, pct_start=0.1)
    for step in range(steps):
        rows, first = torch.randint(len(taught), (32,)), step * PIXELS_A_STEP % PIXELS
        part = slice(first, first + PIXELS_A_STEP)
        batch = {
            key: (each if key in ("traits", "include") else each[..., part])[rows]
            for key, each in data.items()
        }
        optimiser.zero_grad()
        loss(weights, batch).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1)
        optimiser.step()
        schedule.step()
    return {name: each.detach().numpy() for name, each in weights.items()}


def main():
    arguments = parser(__doc__).parse_args()
    sam, random, cases = KeptSam(arguments.keep), np.random.default_rng(0), []
    for kind, counts in IMAGES.items():
        model = segssm.load_model(getattr(arguments, kind))
        for image, truth, _ in examples(arguments, kind, "val", counts):
            cases.append((image, truth, model.predict(image)))
    weigh, taught = by_majority, []
    for number, clicks in enumerate(ROUNDS, 1):
        for case in cases:
            taught += lessons(sam, *case, weigh, *clicks, random)
        weights = fit(taught, STEPS * number // len(ROUNDS))
        weigh = partial(judge, weights=weights)
        print(f"Round {number}: {len(taught)} clicks on {len(cases)} images")
    safetensors.numpy.save_file(weights, WEIGHTS)
    print(f"Wrote {sum(each.size for each in weights.values())} weights to {WEIGHTS}")


if __name__ == "__main__":
    main()
