import json

import torch

from segssm.inference.model_file import read_card
from tests.models import save_tiny_model
from tests.reference.hvmunet_checkpoint import state_dict


def test_import_writes_a_model_and_replaces_nothing(segssm_cli, tmp_path):
    checkpoint, out = tmp_path / "best.pth", tmp_path / "polyps.safetensors"
    torch.save(state_dict(), checkpoint)
    command = "models", "import", checkpoint, "--task", "colonoscopy", "--out", out
    assert segssm_cli(*command).status == 0
    assert read_card(out).classes == {1: "polyp"}
    assert "--overwrite" in segssm_cli(*command).err


def test_show_prints_the_card(segssm_cli, tmp_path):
    model = save_tiny_model(tmp_path / "m.safetensors", {6: "liver", 1: "[spleen]"}, (-100, 200))
    text = segssm_cli("models", "show", model).out
    assert "1 [spleen], 6 liver" in text and "-100 to 200 HU" in text
    assert json.loads(segssm_cli("models", "show", model, "--json").out)["activation"] == "softmax"


def test_compress_does_not_replace_its_input(segssm_cli, tmp_path):
    model = save_tiny_model(tmp_path / "m.safetensors")
    assert segssm_cli("models", "compress", model, "--out", model, "--overwrite").status == 1
    assert segssm_cli("models", "compress", model, "--out", tmp_path / "s.safetensors").status == 0
    assert read_card(tmp_path / "s.safetensors") == read_card(model)


def test_list_names_the_starters(segssm_cli):
    assert "dermoscopy" in segssm_cli("models", "list").out
