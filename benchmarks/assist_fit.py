"""Fits the judge that weighs a click's evidence. No test image and no tongue is used.

python benchmarks/assist_fit.py DATA [--keep FOLDER]

Each round clicks with the judge of the round before, so that it learns from its own mistakes.
"""

from functools import partial

import numpy as np
import safetensors.numpy
import torch
from assist_lessons import PIXELS, cases, lessons
from assist_user import KeptSam, parser

from segssm.inference.assist.evidence import Evidence
from segssm.inference.assist.judge import WEIGHTS, judge

# How many clicks an image may get in each round.
ROUNDS = ((1, 2), (2, 3, 4, 6, 16), (2, 2, 3, 4, 6, 20))
PIXELS_A_STEP, STEPS = 256, 7500
# What doing harm costs on top, in each round. Bolder judges leave more mistakes to learn from.
RISKS = (3, 3, 5)


def by_majority(evidence):
    return 4 * np.tanh(evidence.answers / 2).mean(0)


def dice_after(batch, changed):
    """Areas are in units of the target's own."""
    sign, amounts = batch["sign"], changed * batch["weight"]
    amount, mended = amounts.mean(1), (amounts * batch["wrong"]).mean(1)
    overlap = batch["overlap"] + torch.where(sign > 0, mended, mended - amount)
    return 2 * overlap / (1 + batch["area"] + sign * amount).clamp(min=0.5)


def loss(weights, batch, risk):
    for name in ("traits", "setting"):
        batch[name] = batch[name] + 0.05 * torch.randn_like(batch[name])
    odds = judge(Evidence(*(batch[name] for name in Evidence._fields)), weights, torch)
    surprise = torch.nn.functional.binary_cross_entropy_with_logits(
        odds, batch["wrong"], batch["weight"], reduction="none"
    ).mean(1)
    before, after = (1.02 - dice_after(batch, each) for each in (0, odds.sigmoid()))
    harm = (after / before - 1).relu()
    # By logarithms, going from 0.85 to 0.95 counts for about as much as from 0.25 to 0.7.
    return (torch.log(surprise + before) / 2 + after.clamp(min=0.01).log() + risk * harm).mean()


def fit(taught, steps, risk):
    torch.manual_seed(0)
    data = {key: torch.tensor(np.float32([each[key] for each in taught])) for key in taught[0]}
    traits, facts, clues = (data[name].shape[1] for name in ("traits", "setting", "clues"))
    shapes = {
        "traits": (16, traits),
        "occasion": (16, facts),
        "trust": (3, 16),
        "worth": (48, 16),
        "setting": (48, facts),
        "pixels": (48, 9 + clues),
        "hidden": (24, 48),
        "verdict": (1, 24),
    }
    weights = {}
    for name, (outputs, inputs) in shapes.items():
        scale = (0.1 if name == "worth" else 0.7) / inputs**0.5
        weights[f"{name}.weight"] = (scale * torch.randn(outputs, inputs)).requires_grad_()
        weights[f"{name}.bias"] = torch.zeros(outputs, 1, requires_grad=True)
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.07)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, steps, pct_start=0.1)
    # Most images need only their first few clicks.
    chances = (1 + data["earlier"]) ** -0.5
    for step in range(steps):
        rows, first = (
            torch.multinomial(chances, 32, replacement=True),
            step * PIXELS_A_STEP % PIXELS,
        )
        part = slice(first, first + PIXELS_A_STEP)
        batch = {
            key: (each[..., part] if each.shape[-1] == PIXELS else each)[rows]
            for key, each in data.items()
        }
        optimiser.zero_grad()
        loss(weights, batch, risk).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1)
        optimiser.step()
        schedule.step()
    return {name: each.detach().numpy() for name, each in weights.items()}


def main():
    arguments = parser(__doc__).parse_args()
    sam, random = KeptSam(arguments.keep), np.random.default_rng(0)
    weigh, taught, chosen = by_majority, [], list(cases(arguments))
    for number, (clicks, risk) in enumerate(zip(ROUNDS, RISKS, strict=True), 1):
        for case in chosen:
            taught += lessons(sam, *case, weigh, random.choice(clicks), random)
        weights = fit(taught, STEPS * number // len(ROUNDS), risk)
        weigh = partial(judge, weights=weights)
        print(f"Round {number}: {len(taught)} clicks on {len(chosen)} images")
    safetensors.numpy.save_file(weights, WEIGHTS)
    print(f"Wrote {sum(each.size for each in weights.values())} weights to {WEIGHTS}")


if __name__ == "__main__":
    main()
