import shutil

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy

from segssm import InputError, load_assist
from segssm.inference.assist import weights
from segssm.inference.assist.prompts import SIDE, Question
from segssm.inference.assist.sam import Sam
from tests.sams import save_tiny_sam

PIXELS = np.random.default_rng(0).integers(0, 255, (SIDE, SIDE, 3), np.uint8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_tiny_sam(tmp_path_factory.mktemp("sam"))


def test_it_gives_all_four_masks(folder):
    """This leans on a private method of transformers."""
    logits, scores = Sam(folder).answer(PIXELS, Question(np.array([[0.5, 0.5, 1]])))
    assert logits.shape == (4, SIDE // 4, SIDE // 4) and scores.shape == (4,)


def test_an_embedding_can_be_cancelled_and_is_made_once(folder):
    sam, steps = Sam(folder), []

    def cancel(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sam.embed(PIXELS, cancel)
    for _ in range(2):
        sam.embed(PIXELS.copy(), lambda done, _: steps.append(done))
    assert steps == [0, 1, 2, 3]


def test_missing_weights_are_never_made_up(folder, tmp_path):
    shutil.copy(folder / "config.json", tmp_path)
    with pytest.raises(InputError, match=r"has no model\.safetensors"):
        load_assist(tmp_path)
    safetensors.numpy.save_file({"other": np.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="not the weights of SAM 2"):
        load_assist(tmp_path)


def test_a_download_reports_its_progress_and_its_failure(monkeypatch):
    def breaking_off(*_, tqdm_class, **__):
        network, disk = (tqdm_class(total=156e6, disable=True) for _ in range(2))
        network.update(10e6)
        disk.update(5e6)
        network.update(20e6)
        raise ConnectionError("Connection reset\nby peer")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", breaking_off)
    told = []
    with pytest.raises(InputError, match=r"could not be downloaded.*\(Connection reset\)"):
        weights.download(lambda done, total: told.append(done))
    assert told == [10, 10, 30]
