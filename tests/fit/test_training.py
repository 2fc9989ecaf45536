import json

import nibabel
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from segssm.errors import InputError, InputWarning
from segssm.evaluation.metrics import dice
from segssm.fit.run_folder import RunFolder
from segssm.fit.sources import load_source
from segssm.fit.splits import read_split, select_cases
from segssm.inference.model import load_model
from segssm.inference.model_file import read_card
from segssm.io import Case, Dataset, Image, read_image
from segssm.io.fingerprint import image_fingerprint
from tests.fit.toys import disc, same_tensors, write_dataset

LEARN = ("epochs=4", "min_epoch_steps=20", "optimiser.rate=0.03", "augmentation.appearance={}")


@pytest.fixture
def run(tmp_path):
    return RunFolder(tmp_path / "run")


@pytest.mark.parametrize("labels", [(1,), (6,), (2, 7)])
def test_the_saved_model_segments_a_new_picture(labels, toy_train, run, tmp_path):
    status = toy_train(write_dataset(tmp_path / "set", labels=labels, group_size=1), *LEARN)
    picture, truth = disc(999, labels)
    drawn = load_model(run.model).predict(Image(picture)).mask
    assert status.dice > 0.85 and dice(drawn, truth, labels) > 0.85


def test_the_run_folder_is_complete_and_names_nobody(discs, toy_train, run):
    toy_train(discs.rename(discs.with_name("smith")), "epochs=3")
    names = {path.name for path in run.path.iterdir()} - {"run.lock"}
    assert names == {
        *("model.safetensors", "last.safetensors", "recipe.yaml", "split.json"),
        *("environment.json", "metrics.jsonl", "curves.svg", "status.json"),
    }
    for name in names - {"split.json"}:
        content = (run.path / name).read_bytes()
        assert b"smith" not in content and b"doe0" not in content
    records, status = run.read_metrics(), run.read_status()
    assert [record["progress"] for record in records] == pytest.approx([1 / 3, 2 / 3, 1])
    assert (status.state, status.dice) == ("finished", max(each["val_dice"] for each in records))
    assert list(read_card(run.model).scores.values()) == [round(status.dice, 4)]
    assert json.loads(run.environment.read_text())["torch"].startswith(torch.__version__[:4])


def test_the_lineage_is_what_was_trained_and_stopped_on(discs, toy_train, run):
    toy_train(discs, "data.sources.discs={credit: Us, terms: CC0}")
    card, dataset = read_card(run.model), load_source(discs)
    seen = [c for part in ("train", "val") for c in select_cases(dataset, f"{run.split}:{part}")]
    assert set(card.lineage.images) == {image_fingerprint(read_image(c.image)) for c in seen}
    assert len(card.lineage.images) == 10 and len(card.lineage.groups) == 5
    assert [(each.name, each.terms) for each in card.data] == [("discs", "CC0")]


def test_test_cases_have_no_influence(discs, toy_train, run, tmp_path):
    toy_train(discs)
    for case in select_cases(load_source(discs), f"{run.split}:test"):
        case.mask.write_bytes((discs / "masks" / "doe000.png").read_bytes())
    toy_train(discs, f"split.reuse={run.split}", "split.seed=5", out="again")
    assert read_split(tmp_path / "again") == read_split(run.split)
    assert same_tensors(load_file(run.model), load_file(tmp_path / "again" / run.model.name))


def test_the_recorded_recipe_repeats_the_run_and_a_seed_changes_it(discs, toy_train, run, tmp_path):
    toy_train(discs, "loss.boundary=true")
    toy_train(discs, recipe=run.recipe, out="same")
    toy_train(discs, "seed=1", recipe=run.recipe, out="other")
    first, same, other = (
        load_file(tmp_path / n / run.model.name) for n in ("run", "same", "other")
    )
    assert same_tensors(first, same) and not same_tensors(first, other)
    assert read_split(tmp_path / "other") == read_split(run.split)


def test_a_run_is_never_replaced_or_shared(discs, toy_train, run):
    toy_train(discs)
    before = run.model.read_bytes(), run.status.read_bytes()
    with pytest.raises(InputError, match="add --resume"):
        toy_train(discs)
    with run.hold(), pytest.raises(InputError, match="in use"):
        toy_train(discs, resume=True)
    run.checkpoint.unlink()
    with pytest.raises(InputError, match="would be replaced"):
        toy_train(discs, resume=True)
    assert (run.model.read_bytes(), run.status.read_bytes()) == before


def test_patience_ends_a_run_that_has_stopped_improving(discs, toy_train, run):
    toy_train(discs, "epochs=200", "patience=2", "optimiser.rate=0.05", "average=0")
    scores = [record["val_dice"] for record in run.read_metrics()]
    assert len(scores) < 200 and max(scores[-2:]) <= scores[-3] == run.read_status().dice


def test_one_patient_trains_without_a_score(toy_train, run, tmp_path):
    with pytest.warns(InputWarning, match="no case is free for validation"):
        status = toy_train(write_dataset(tmp_path / "set", 5, group_size=5))
    assert (status.state, status.dice, read_card(run.model).scores) == ("finished", None, {})


def test_bfloat16_trains(discs, toy_train):
    assert toy_train(discs, *LEARN, "precision=bfloat16").dice > 0.8


@pytest.mark.parametrize("labels", [(4,), (1, 2)])
def test_five_cases_adapt_a_model_to_other_classes(labels, discs, toy_train, run, tmp_path):
    toy_train(discs, *LEARN, "task=discs", "cleanup.keep_largest=true")
    few = write_dataset(tmp_path / "few", 5, labels=labels, first=100, group_size=1)
    status = toy_train(few, *LEARN, recipe="finetune", init=run.model, out="tuned")
    old, new = read_card(run.model), read_card(tmp_path / "tuned" / run.model.name)
    assert status.dice > 0.8 and (new.labels, new.parent) == (labels, "discs")
    assert (new.task, new.cleanup.keep_largest) == ("", False)
    assert set(old.lineage.images) < set(new.lineage.images) and len(new.lineage.images) == 15


def test_finetune_starts_from_the_parents_answers(discs, toy_train, run, tmp_path):
    toy_train(discs, *LEARN, "task=discs")
    few = write_dataset(tmp_path / "few", 5, first=100, group_size=1)
    status = toy_train(few, "optimiser.rate=1e-9", recipe="finetune", init=run.model, out="tuned")
    assert status.dice > 0.8
    assert read_card(tmp_path / "tuned" / run.model.name).name == "discs-finetuned"


def test_finetune_needs_a_parent(discs, toy_train):
    with pytest.raises(InputError, match="add --init"):
        toy_train(discs, recipe="finetune")


def test_only_approved_slices_are_learnt_from(toy_train, run, tmp_path, monkeypatch):
    cases = []
    for number in range(5):
        truth = np.stack([disc(10 * number + index)[1] for index in range(6)], -1)
        # The third and later slices hold a label that would be refused if it were read.
        labels = np.where(np.arange(6) < 2, truth, 9).astype(np.uint8)
        paths = tmp_path / f"scan{number}.nii.gz", tmp_path / f"labels{number}.nii.gz"
        for path, values in zip(paths, (truth.astype(np.int16) * 200 - 100, labels), strict=True):
            nibabel.save(nibabel.Nifti1Image(values, np.eye(4)), path)
        cases.append(Case(f"scan{number}", *paths, slices=(0, 1)))
    dataset = Dataset(name="scans", cases=cases, unpaired=[], classes={1: "spleen"})
    monkeypatch.setattr("segssm.fit.training.load_source", lambda _: dataset)
    assert toy_train(tmp_path, *LEARN, "preprocessing.slice_axes=RA").dice > 0.85
    scan = read_image(cases[0].image)
    assert dice(load_model(run.model).predict(scan).mask, scan.pixels > 0, [1]) > 0.85
