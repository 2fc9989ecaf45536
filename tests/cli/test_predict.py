import shutil
from pathlib import Path

import numpy as np
import pytest

import segssm
from tests.models import save_tiny_model

FILES = Path(__file__).parents[1] / "files"
PHOTO = FILES / "photos" / "plain.png"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("model") / "m.safetensors", window=(-200, 300))


def test_bad_files_are_named_and_skipped_and_the_rest_are_written(segssm_cli, model, tmp_path):
    bad = [FILES / "broken" / "zero_bytes.jpg", FILES / "broken" / "truncated.jpg", "gone[1].jpg"]
    scan = FILES / "ct" / "ras.nii.gz"
    result = segssm_cli("predict", *bad, PHOTO, scan, "--model", model, "--out", tmp_path / "out")
    assert result.status == 1
    assert all(sum(str(each) in line for line in result.err.splitlines()) == 1 for each in bad)
    assert "Wrote 2 masks" in result.err and "skipped 3" in result.err
    for source, name in [(PHOTO, "plain.png"), (scan, "ras.nii.gz")]:
        image = segssm.read_image(source)
        expected = segssm.load_model(model).predict(image).mask
        assert expected.any()
        assert np.mean(segssm.read_mask(tmp_path / "out" / name, like=image) != expected) < 1e-3


def test_inputs_with_one_stem_get_their_own_masks(segssm_cli, model, tmp_path):
    assert not segssm_cli(
        "predict", FILES / "same_stem", "--model", model, "--out", tmp_path
    ).status
    assert len(list(tmp_path.glob("*.png"))) == 2


def test_a_mask_is_replaced_only_on_request(segssm_cli, model, tmp_path):
    (tmp_path / "plain.png").write_text("hand work")
    command = "predict", PHOTO, "--model", model, "--out", tmp_path
    assert "--overwrite" in segssm_cli(*command).err
    assert (tmp_path / "plain.png").read_text() == "hand work"
    assert segssm_cli(*command, "--overwrite").status == 0
    assert segssm.read_mask(tmp_path / "plain.png").any()


def test_an_input_is_never_replaced(segssm_cli, model, tmp_path):
    copy = Path(shutil.copy(PHOTO, tmp_path))
    result = segssm_cli("predict", tmp_path, "--model", model, "--out", tmp_path, "--overwrite")
    assert result.status == 1 and "this is an input" in result.err
    assert copy.read_bytes() == PHOTO.read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such model"), (b"", "is empty"), (b"<html>", "not a model")]
)
def test_a_bad_model_gives_one_line(segssm_cli, tmp_path, content, cause):
    model = tmp_path / "m.safetensors"
    if content is not None:
        model.write_bytes(content)
    result = segssm_cli("predict", PHOTO, "--model", model, "--out", tmp_path)
    [line] = result.err.splitlines()
    assert result.status == 1 and str(model) in line and cause in line


def test_a_folder_without_images_is_an_error(segssm_cli, model, tmp_path):
    result = segssm_cli("predict", tmp_path, "--model", model, "--out", tmp_path / "out")
    assert result.status == 1 and "no images" in result.err
