from pathlib import Path

import numpy as np
import pytest
import torch

import segssm
from segssm.inference.authors import import_checkpoint
from segssm.inference.model import probabilities_from
from tests.reference.hvmunet_checkpoint import state_dict


@pytest.fixture(scope="module")
def state():
    return state_dict()


@pytest.mark.parametrize("layout", ["best", "latest"])
@torch.no_grad()
def test_an_imported_model_gives_the_authors_probabilities(state, tmp_path, layout):
    if layout == "latest":
        wrapped = {f"module.{name}": tensor for name, tensor in state.items()}
        state = {"model_state_dict": wrapped, "min_loss": np.float64(0.2), "epoch": 3}
    torch.save(state, tmp_path / "a.pth")
    import_checkpoint(tmp_path / "a.pth", task="dermoscopy").save(tmp_path / "a.safetensors")
    model = segssm.load_model(tmp_path / "a.safetensors", device="cpu")
    with np.load(Path(__file__).parents[1] / "reference" / "hvmunet_outputs.npz") as reference:
        logits = model.network(torch.from_numpy(reference["image"]).float()[None])
        found = probabilities_from(logits, model.card.activation)[0, 0].numpy()
        assert np.abs(found - reference["probability"]).max() < 1e-4
    assert model.card.preprocessing.scaling == "stretch" and not model.card.lineage.known


def test_a_checkpoint_with_a_layer_missing_is_refused(state, tmp_path):
    torch.save({k: v for k, v in state.items() if k != "final.weight"}, tmp_path / "a.pth")
    with pytest.raises(segssm.InputError, match="not the weights of the released"):
        import_checkpoint(tmp_path / "a.pth", task="dermoscopy")


def test_pickled_objects_are_not_loaded(tmp_path):
    torch.save(torch.nn.Linear(2, 2), tmp_path / "a.pth")
    with pytest.raises(segssm.InputError, match="plain weights"):
        import_checkpoint(tmp_path / "a.pth", task="dermoscopy")


def test_the_spleen_checkpoint_needs_its_window_and_axes(tmp_path):
    with pytest.raises(segssm.InputError, match="--window"):
        import_checkpoint(tmp_path / "a.pth", task="ct-spleen")
