"""SAM 2.1 behind two calls: embed a picture, and answer a question about it."""

import hashlib
from collections import OrderedDict
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import Sam2Config, Sam2Model
from transformers.utils import logging

from segssm.errors import InputError
from segssm.inference.assist.prompts import SIDE, Answers, Progress, Question
from segssm.inference.assist.weights import check_folder
from segssm.inference.device import choose_device
from segssm.inference.preprocessing import Preprocessing, normalise
from segssm.kernels.allocator import keep_freed_memory

# An embedding takes 4 MB.
_KEPT = 48


class Sam:
    def __init__(self, folder: Path, *, device: str = "auto", side: int = SIDE) -> None:
        keep_freed_memory()
        self.network = _load(check_folder(folder), side).to(choose_device(device))
        # The decoder computes four masks and would hand over one or three. We weigh them all.
        self.network.mask_decoder.dynamic_multimask_via_stability = True
        self.network.mask_decoder._dynamic_multimask_via_stability = lambda *all_four: all_four
        self.network.mask_decoder.transformer.register_forward_pre_hook(_by_pixel, with_kwargs=True)
        self._embeddings: OrderedDict[str, list[Tensor]] = OrderedDict()

    def embed(self, pixels: np.ndarray, progress: Progress | None = None) -> list[Tensor]:
        key = hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()
        if key not in self._embeddings:
            self._embeddings[key] = self.encode(pixels, progress)
            if len(self._embeddings) > _KEPT:
                self._embeddings.popitem(last=False)
        self._embeddings.move_to_end(key)
        return self._embeddings[key]

    @torch.inference_mode()
    def encode(self, pixels: np.ndarray, progress: Progress | None = None) -> list[Tensor]:
        batch = torch.tensor(pixels, device=self.network.device).permute(2, 0, 1)[None]
        blocks = self.network.vision_encoder.backbone.blocks
        with ExitStack() as hooks:
            for done, block in enumerate(blocks if progress else ()):
                hooks.enter_context(
                    block.register_forward_pre_hook(lambda *_, at=done: progress(at, len(blocks)))  # type: ignore[misc]
                )
            maps = self.network.get_image_embeddings(normalise(batch, Preprocessing()))
        return [each.contiguous() for each in maps]

    def answer(self, pixels: np.ndarray, *questions: Question) -> Answers:
        embedding = self.embed(pixels)
        return Answers.joined(self.decode(embedding, each) for each in questions)

    @torch.inference_mode()
    def decode(self, embedding: list[Tensor], question: Question) -> Answers:
        device = self.network.device
        points = torch.tensor(question.points, dtype=torch.float32, device=device)[None, None]
        hint, side = question.hint, self.network.config.prompt_encoder_config.image_size
        found = self.network(
            image_embeddings=embedding,
            input_points=points[..., [1, 0]] * side - 0.5,
            input_labels=points[..., 2].long(),
            input_masks=None if hint is None else torch.tensor(hint, device=device)[None, None],
            multimask_output=False,
        )
        return Answers(found.pred_masks[0, 0].cpu().numpy(), found.iou_scores[0, 0].cpu().numpy())


def _by_pixel(_: object, given: Any, named: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The decoder reads maps pixel by pixel. Stored that way, an answer takes a tenth less."""
    maps = "image_embeddings", "image_positional_embeddings"
    return given, named | {
        name: each.contiguous(memory_format=torch.channels_last)
        for name, each in named.items()
        if name in maps
    }


def _load(folder: Path, side: int) -> Sam2Model:
    # The files describe SAM's video model, of which the image model is a part: that is no news.
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        config = Sam2Config.from_pretrained(folder, local_files_only=True)
        config.prompt_encoder_config.image_size = side
        config.vision_config.backbone_feature_sizes = [[side // step] * 2 for step in (4, 8, 16)]
        network, report = Sam2Model.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            local_files_only=True,
            use_safetensors=True,
            output_loading_info=True,
        )
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{folder}: the assist model could not be read ({cause})") from error
    if report["missing_keys"]:
        # Transformers would fill them with random numbers.
        raise InputError(f"{folder}: these are not the weights of SAM 2.")
    return network.eval()
