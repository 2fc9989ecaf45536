"""What a click changes."""

import numpy as np

from segssm.inference.assist.prompts import Click
from segssm.inference.assist.regions import distances_from, nearest_piece
from segssm.inference.assist.scene import Change, Scene


def after_click(scene: Scene, click: Click) -> Change:
    hint = np.where(scene.mask, 4, -4).astype(np.float32) if scene.mask.any() else None
    logits, scores = scene.ask([*scene.clicks, click], hint=hint)
    best = logits[1 + scores[1:].argmax() if hint is None else 0]
    sign = 1 if click.include else -1
    best = sign * np.maximum(sign * best, 3 - distances_from(click, best.shape))
    wanted = ((best > 0) == click.include) & (scene.mask != click.include)
    return Change(best, nearest_piece(wanted, click)[0])
