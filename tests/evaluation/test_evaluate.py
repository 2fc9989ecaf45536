import json
import re

import numpy as np
import pytest
from typer.testing import CliRunner

from segssm.cli import app
from segssm.errors import InputError
from segssm.evaluation.evaluate import evaluate
from segssm.evaluation.overlays import Gallery
from segssm.evaluation.predictions import FolderPredictions, ModelPredictions
from segssm.inference.card import Lineage
from segssm.io import read_dataset, read_image, write_mask
from segssm.io.fingerprint import group_fingerprint, image_fingerprint
from segssm.study import Study
from tests.models import tiny_model
from tests.study.helpers import SCAN, box, save_labels, save_photo, save_scan


@pytest.fixture
def data(tmp_path):
    """Case a is predicted exactly, b by a quarter, and c is empty in both masks."""
    for seed, (name, true, predicted) in enumerate([("a", 10, 10), ("b", 4, 2), ("c", 0, 0)]):
        save_photo(tmp_path / "data/images" / f"{name}.png", seed)
        save_labels(tmp_path / "data/masks" / f"{name}.png", box(true, 255))
        save_labels(tmp_path / "predicted" / f"{name}.png", box(predicted))
    (tmp_path / "data/groups.csv").write_text("case,group\na,one\nb,one\nc,two\n")
    return tmp_path / "data"


def run(data, *options):
    source = [] if "--model" in options else ["--predictions", data.parent / "predicted"]
    return CliRunner().invoke(app, ["evaluate", *map(str, (data, *source, *options))])


def summary(data, *options, status=0):
    result = run(data, "--json", *options)
    assert result.exit_code == status, result.exception
    return json.loads(result.stdout)


def test_the_mean_and_the_pool_are_what_counting_gives(data):
    found = summary(data)
    assert [case["dice"] for case in found["cases"]] == [1, 0.4, 1]
    assert found["mean"]["dice"] == pytest.approx(0.8)
    assert found["pooled"]["dice"] == pytest.approx(2 * 104 / (104 + 116))
    assert found["interval"]["dice"] == pytest.approx([0.7, 1])
    assert found["count"] == {"cases": 3, "groups": 2, "both_empty": 1, "one_empty": 0, "seen": 0}
    assert re.search(r"Dice +0.8000 +0.7000 to 1.0000 +0.9455", run(data).stdout)


@pytest.mark.parametrize("fault", ["missing", "damaged", "size", "twice"])
def test_a_bad_prediction_is_named_and_lowers_the_mean(data, fault):
    path = data.parent / "predicted/a.png"
    {
        "missing": path.unlink,
        "damaged": lambda: path.write_bytes(b"oops"),
        "size": lambda: save_labels(path, box(shape=(9, 9))),
        "twice": lambda: save_labels(path.with_suffix(".tif"), box()),
    }[fault]()
    found = summary(data, status=1)
    assert found["mean"]["dice"] == pytest.approx(1.4 / 3)
    assert re.search(r"a\.png|for a\b", *found["problems"])


@pytest.mark.parametrize("file", ["images/b.png", "masks/b.png"])
@pytest.mark.parametrize("is_missing", [True, False])
def test_a_case_that_cannot_be_scored_is_named(data, file, is_missing):
    (data / file).unlink() if is_missing else (data / file).write_bytes(b"oops")
    result = run(data)
    assert result.exit_code == 1
    assert "b.png" in result.stderr
    assert "2 cases, with 1 bad or missing file" in result.stdout


def test_a_recorded_split_and_a_chosen_label(data):
    save_labels(data / "masks/b.png", box(2, 6) + box(4, 1))
    (data.parent / "split.json").write_text('{"data": {"train": ["a"], "test": ["b"]}}')
    found = summary(data, "--split", f"{data.parent / 'split.json'}:test", "--label", "7=1")
    assert [(case["name"], case["dice"]) for case in found["cases"]] == [("b", 1)]


@pytest.mark.parametrize(
    "options",
    ["--flips", "--pool-at 256", "--label x", "--label 5", "--split test", "--report r.png"],
)
def test_bad_options_are_refused(data, options):
    assert isinstance(run(data, *options.split()).exception, InputError)


@pytest.mark.parametrize("flips", [False, True])
def test_a_model_scores_as_its_saved_predictions_do(data, flips):
    model = tiny_model()
    model.save(data.parent / "m.safetensors")
    for path in (data / "images").iterdir():
        mask = model.predict(read_image(path), flips=flips).mask
        write_mask(data.parent / "predicted" / path.name, mask, overwrite=True)
    found = summary(data, "--model", data.parent / "m.safetensors", *["--flips"] * flips)
    assert found["pooled"]["dice"] > 0
    assert found["mean"] == pytest.approx(summary(data)["mean"])


def test_at_the_networks_own_size_the_two_pools_agree(tmp_path):
    save_photo(tmp_path / "images/a.png", shape=(64, 64))
    save_labels(tmp_path / "masks/a.png", box(40, shape=(64, 64)))
    found = evaluate(read_dataset(tmp_path), ModelPredictions(tiny_model())).summary()
    assert found["pooled_at_network_size"] == found["pooled"]


def test_pooling_at_the_images_own_side_gives_the_plain_pool(tmp_path):
    save_photo(tmp_path / "data/images/a.png", shape=(150, 150))
    save_labels(tmp_path / "data/masks/a.png", box(41, shape=(150, 150)))
    tiny_model().save(tmp_path / "m.safetensors")
    options = tmp_path / "data", "--model", tmp_path / "m.safetensors"
    usual, chosen = summary(*options), summary(*options, "--pool-at", 150)
    assert chosen["pooled_at_network_size"] == usual["pooled"] != usual["pooled_at_network_size"]


def test_cases_in_the_lineage_are_pointed_out(data):
    model = tiny_model()
    lineage = Lineage(
        images=(image_fingerprint(read_image(data / "images/a.png")),),
        groups=(group_fingerprint("two"),),
    )
    model.card = model.card.model_copy(update={"lineage": lineage})
    found = evaluate(read_dataset(data), ModelPredictions(model)).summary()
    assert [case["seen"] for case in found["cases"]] == [True, False, True]
    assert any("2 of 3 cases were used to train" in note for note in found["notes"])


def test_a_studys_scan_is_scored_in_millimetres_and_only_where_approved(tmp_path):
    with Study.create(tmp_path / "study", kind="ct") as study:
        study.add([save_scan(tmp_path / "scan.nii.gz")])
        truth, image = box(shape=SCAN), study.images.read(1)
        study.masks.approve(1, truth, slices=[1, 2])
    predicted = np.roll(truth, 1, axis=1)
    predicted[3:] = 1
    write_mask(tmp_path / "predicted/scan.nii.gz", predicted, like=image)
    found = summary(tmp_path / "study", "--report", tmp_path / "report.html")
    assert (found["mean"]["dice"], found["mean"]["hd95"]) == pytest.approx((0.8, 0.8))
    assert found["distance_unit"] == "mm"
    tiny_model(window=(-160, 240), slice_axes="LA", size=(64, 32)).save(tmp_path / "m.safetensors")
    found = summary(tmp_path / "study", "--model", tmp_path / "m.safetensors")
    assert found["pooled_at_network_size"]["dice"] == pytest.approx(
        found["pooled"]["dice"], abs=0.1
    )


def test_the_report_stands_alone_and_keeps_text_as_text(data):
    (data / "dataset.json").write_text('{"labels": {"<script>": 1, "{{ 7*7 }}": 2}}')
    report, folder = data.parent / "report.html", data.parent / "run"
    tiny_model({1: "<script>", 2: "{{ 7*7 }}"}).save(folder / "model.safetensors")
    (folder / "metrics.jsonl").write_text('{"epoch": 1, "train_loss": 0.5}\n')
    options = "--model", folder / "model.safetensors", "--report", report
    assert run(data, *options).exit_code == 0
    page = report.read_text("utf-8")
    assert "<script" not in page
    assert all(text in page for text in ("&lt;script&gt;", "{{ 7*7 }}", "Training curves"))
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"] * 3
    assert "exists" in str(run(data, *options).exception)


def test_the_gallery_keeps_the_extremes(tmp_path):
    for size in (5, 9, 1, 7, 3, 8, 2, 6):
        save_photo(tmp_path / f"data/images/{size}.png")
        save_labels(tmp_path / f"data/masks/{size}.png", box(6))
        save_labels(tmp_path / f"predicted/{size}.png", box(size))
    dataset, gallery = read_dataset(tmp_path / "data"), Gallery(2)
    evaluate(dataset, FolderPredictions(tmp_path / "predicted", dataset.cases), gallery=gallery)
    assert [each.score.case.name for each in gallery.worst + gallery.best] == ["1", "2", "6", "7"]
