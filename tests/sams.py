"""Stand-ins for SAM, so that no test needs its weights."""

import numpy as np
from scipy import ndimage

from segssm.inference.assist.prompts import Answers


class ColourSam:
    """Outlines the even-coloured patches under the clicks to include, or under a box's middle."""

    def __init__(self):
        self.seen = []

    def embed(self, pixels, progress=None):
        if not any(np.array_equal(pixels, each) for each in self.seen):
            self.seen.append(pixels)

    def answer(self, pixels, *questions):
        self.embed(pixels)
        return Answers.joined(self.decode(pixels, each) for each in questions)

    def decode(self, pixels, question):
        grey = pixels[1::2, 1::2].mean(-1)
        places, kinds = question.points[:, :2], question.points[:, 2]
        seeds = [*places[kinds == 1], *([places[kinds > 1].mean(0)] if 2 in kinds else [])]
        found = np.zeros(grey.shape, bool)
        for seed in seeds:
            at = tuple((seed * len(grey)).astype(int))
            patches, _ = ndimage.label(np.abs(grey - grey[at]) < 45)
            found |= patches == patches[at]
        logits = ndimage.uniform_filter(np.where(found, np.float32(10), np.float32(-10)), 3)
        return np.stack([logits] * 4), np.full(4, 0.95, np.float32)


def save_tiny_sam(folder):
    """A real Sam2Model with random weights."""
    import torch
    from transformers import Sam2Config, Sam2Model

    widths = [8, 16, 32, 64]
    backbone = {
        "model_type": "sam2_hiera_det_model",
        "hidden_size": widths[0],
        "embed_dim_per_stage": widths,
        "blocks_per_stage": [1, 1, 1, 1],
        "global_attention_blocks": [],
    }
    config = Sam2Config(
        vision_config={
            "backbone_config": backbone,
            "backbone_channel_list": widths[::-1],
            "fpn_hidden_size": 32,
        },
        prompt_encoder_config={"hidden_size": 32},
        mask_decoder_config={"hidden_size": 32, "mlp_dim": 32, "num_attention_heads": 2},
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        Sam2Model(config).save_pretrained(folder)
    return folder


def disc(shape, row, column, radius):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(rows - row, columns - column) < radius


def blots(*regions):
    """A photo that is brown in `regions` and pink elsewhere."""
    inside = np.any(regions, axis=0)[..., None]
    return np.where(inside, np.uint8([110, 65, 40]), np.uint8([225, 180, 160]))


def ball(shape=(14, 96, 112), slices=range(3, 10)):
    """A scan in HU of an organ in fat, and that organ."""
    organ = np.zeros(shape, bool)
    for index in slices:
        organ[index] = disc(shape[1:], 44, 50 + index, 22 - 2 * abs(index - np.mean(slices)))
    return np.where(organ, 110, -100).astype(np.int16), organ


def dice(mask, truth):
    return 2 * np.count_nonzero((mask > 0) & truth) / (np.count_nonzero(mask) + truth.sum())
