"""Files that version 0.1 wrote, which every later release must open. Never write them again.

The images are synthetic, and the weights a repeating pattern, which is why they pack so small.
"""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import segssm
from segssm.improve.rounds import all_rounds, open_round
from segssm.inference.model_file import read_card
from segssm.io.fingerprint import group_fingerprint, image_fingerprint
from segssm.study import Study, export_study, training_dataset
from tests.study.helpers import box


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format 1")
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize(
    ("network", "image"), [("hvmunet", "a.png"), ("s5utis", "a.png"), ("unet", "scan.nii.gz")]
)
def test_a_model_predicts_as_it_did(frozen, network, image):
    model = segssm.load_model(frozen / "models" / f"{network}.safetensors", device="cpu")
    draft = model.predict(segssm.read_image(frozen / "images" / image))
    expected = np.load(frozen / "expected" / f"{network}.npy")
    np.testing.assert_allclose(draft.probabilities, expected, atol=2e-3)


def test_a_lineage_still_recognises_its_images_and_patients(frozen):
    lineage = read_card(frozen / "models" / "hvmunet.safetensors").lineage
    assert lineage.images == (image_fingerprint(segssm.read_image(frozen / "images" / "a.png")),)
    assert lineage.groups == (group_fingerprint("P1"),)


def test_a_study_holds_what_it_did_and_can_be_carried_on(frozen, tmp_path):
    with Study.open(frozen / "study") as study:
        assert (study.classes, study.last_case) == ({1: "lesion", 6: "hair"}, 2)
        assert [(c.name, c.status, c.group, c.note) for c in study.cases()] == [
            ("a", "approved", "P1", ""),
            ("b", "flagged", "P1", "看不清"),
            ("scan", "edited", "P2", ""),
            ("痣 c", "new", None, ""),
        ]
        history = [(each.kind, each.author, each.model) for each in study.masks.history(1)]
        assert history == [("draft", "example", "hvmunet"), ("edited", "example", "hvmunet")]
        np.testing.assert_array_equal(study.masks.load(1, 1), box(5))
        np.testing.assert_array_equal(study.masks.load(1), box(8, 6))
        assert study.masks.load(3).sum((1, 2)).tolist() == [0, 16, 36, 16]
        assert read_card(study.models.current.path).classes == {1: "lesion"}
        assert [each.plan.name for each in all_rounds(study.folder)] == ["model-round-1"]
        assert open_round(study.folder) is None

        approved = [(c.name, c.part, c.slices) for c in training_dataset(study.folder).cases]
        assert approved == [("a", "train", None), ("scan", "test", (2,))]
        study.masks.approve(4, box())
        exported = export_study(study, tmp_path)
        assert (exported.masks, exported.problems) == (2, [])


def test_a_newer_study_is_refused_and_left_as_it_is(tmp_path):
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    before = (tmp_path / "study.sqlite").read_bytes()
    with pytest.raises(segssm.InputError, match=r"newer napari-segssm .* please update"):
        Study.open(tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_newer_model_is_refused(tmp_path):
    path = tmp_path / "next.safetensors"
    safetensors.numpy.save_file({"weight": np.zeros(1)}, path, {"segssm_format": "2"})
    with pytest.raises(segssm.InputError, match="a newer napari-segssm wrote this model"):
        segssm.load_model(path)
