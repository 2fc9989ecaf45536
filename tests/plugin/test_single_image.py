"""Segmenting one image without a study."""

import shutil

import numpy as np
import PIL.Image
import pytest

from napari_segssm.panels import dialogs
from napari_segssm.panels.checkpoint_form import CheckpointForm
from napari_segssm.panels.model_picker import ModelPicker
from tests.plugin.samples import make_study, photo, save_photos


@pytest.fixture
def starter(starters, photo_model):
    shutil.copy(photo_model, starters / "dermoscopy.safetensors")


def save_as(user, monkeypatch, path):
    monkeypatch.setattr(dialogs, "choose_save_file", lambda *_: path)
    user.click("Save the mask")
    user.wait_until_saved()


def add_model(user, monkeypatch, path):
    monkeypatch.setattr(dialogs, "choose_file", lambda *_: path)
    user.pick(user.find(ModelPicker).choice, "Add a model")


def test_a_full_size_photo_is_segmented_painted_and_saved(
    user, starter, real_data, tmp_path, monkeypatch
):
    source = real_data / "as-published" / "isic" / "ISIC_0012388.jpg"
    user.open(source)
    draft = user.mask.copy()
    point = tuple(np.argwhere(draft[::50, ::50][1:, 1:] == 0)[0] * 50 + 50)
    user.stroke(point)
    save_as(user, monkeypatch, tmp_path / "mask.png")
    with PIL.Image.open(tmp_path / "mask.png") as mask, PIL.Image.open(source) as original:
        assert mask.size == original.size
        assert np.array_equal(mask, user.mask) and draft.any() and user.mask[point]


def test_a_rotated_photo_opened_by_napari_is_segmented_upright(
    user, starter, tmp_path, monkeypatch
):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(photo()).save(tmp_path / "phone.jpg", exif=exif)
    (own,) = user.viewer.open(tmp_path / "phone.jpg", plugin="napari")
    user.click("Segment the open image")
    user.wait_for_case()
    assert user.mask.shape == (160, 120) and user.mask.any() and not own.visible
    save_as(user, monkeypatch, tmp_path / "mask")
    assert np.array_equal(PIL.Image.open(tmp_path / "mask.png"), user.mask)
    user.click("Close")
    assert list(user.viewer.layers) == [own] and own.visible


def test_an_array_is_segmented_but_a_stack_without_geometry_is_not(user, starter):
    user.viewer.add_image(np.zeros((5, 20, 20)), name="stack")
    user.click("Segment the open image")
    user.wait(lambda: "stack: open a scan from its file" in user.message)
    user.viewer.add_image(photo()[..., 0] / 255, name="grey")
    user.click("Segment the open image")
    user.wait_for_case()
    assert np.ptp(user.document.image.pixels) > 100
    user.key("E")
    point = tuple(np.argwhere(user.mask[5:-5, 5:-5])[0] + 5)
    user.stroke(point)
    assert not user.mask[point]


def test_corrections_that_were_never_saved_come_back(user, starter, tmp_path):
    path = save_photos(tmp_path, 1) / "case1.png"
    user.open(path)
    user.stroke(np.argwhere(user.mask == 0)[0])
    corrected = user.mask.copy()
    user.click("Close")
    user.open(path)
    assert np.array_equal(user.mask, corrected) and "brought back" in user.message


def test_a_saved_mask_opens_with_its_image(user, starter, tmp_path, monkeypatch):
    path = save_photos(tmp_path, 1) / "case1.png"
    user.open(path)
    user.stroke(np.argwhere(user.mask == 0)[0])
    corrected = user.mask.copy()
    save_as(user, monkeypatch, user.session.suggested_file)
    user.click("Close")
    user.open(path)
    assert np.array_equal(user.mask, corrected) and "case1_mask.png" in user.message


def test_the_image_itself_is_never_overwritten(user, tmp_path, monkeypatch):
    path = save_photos(tmp_path, 1) / "case1.png"
    before = path.read_bytes()
    user.open(path)
    user.stroke((30, 30))
    save_as(user, monkeypatch, path)
    assert path.read_bytes() == before and user.workspace.services.is_error
    assert not user.session.is_filed


@pytest.mark.parametrize("content", [None, b"", b"not an image"], ids=["missing", "empty", "junk"])
def test_a_bad_image_or_model_gets_one_line(user, photo_model, tmp_path, monkeypatch, content):
    image, model = tmp_path / "bad.jpg", tmp_path / "bad.safetensors"
    for path in (image, model) if content is not None else ():
        path.write_bytes(content)
    user.workbench.open_paths([image])
    user.wait(lambda: "bad.jpg" in user.message)
    assert "\n" not in user.message and user.session is None

    user.open(save_photos(tmp_path / "good", 1) / "case1.png")
    add_model(user, monkeypatch, model)
    assert "bad.safetensors" in user.message and user.session.model is None
    add_model(user, monkeypatch, photo_model)
    user.wait(lambda: user.mask.any())
    assert user.message == ""


def test_an_authors_checkpoint_is_imported_from_the_window(user, tmp_path, monkeypatch):
    import torch

    from tests.reference.hvmunet_checkpoint import state_dict

    torch.save(state_dict(), tmp_path / "best.pth")
    user.open(make_study(save_photos(tmp_path / "photos", 1), kind="colonoscopy"))
    add_model(user, monkeypatch, tmp_path / "best.pth")
    form = user.form(CheckpointForm)
    user.pick(form.task, "Polyps")
    user.click("Import", form)
    user.wait(lambda: user.document.draft)
    assert user.session.model.card.classes == {1: "polyp"}
    assert user.study.models.current.name == user.session.model.name
