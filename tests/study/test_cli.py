import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from segssm.cli import app
from segssm.errors import InputError
from segssm.study import Study, starter_for
from tests.study.helpers import box, save_labels, save_photo


def run(*arguments):
    return CliRunner().invoke(app, ["study", *map(str, arguments)])


def test_from_a_folder_to_an_export(tmp_path):
    folder = tmp_path / "study"
    for index, name in enumerate(("p1_a", "p1_b", "p2_a")):
        save_photo(tmp_path / "data/images" / f"{name}.png", index)
    save_labels(tmp_path / "data/masks/p1_a.png", box(label=255))
    options = ["--kind", "tongue", "--class", "3=body", "--group-by", "{group}_*"]
    assert run("create", folder, tmp_path / "data", *options).exit_code == 0
    assert run("add", folder, save_photo(tmp_path / "late.png")).exit_code == 0
    with Study.open(folder) as study:
        study.masks.approve(1)
        status = json.loads(run("status", folder, "--json").stdout)
        assert (status["cases"], status["groups"], status["classes"]) == (4, 2, {"3": "body"})
        assert "3 new, 1 approved" in run("status", folder).stdout
        assert run("export", folder, "--out", tmp_path / "out").exit_code == 0
    assert (tmp_path / "out/masks/p1_a.png").exists()

    (tmp_path / "data").rename(tmp_path / "moved")
    assert run("export", folder, "--out", tmp_path / "again").exit_code == 1
    assert run("relink", folder, tmp_path / "moved").exit_code == 0
    assert run("group", folder, "*_{group}").exit_code == 0
    with Study.open(folder) as study:
        assert [case.group for case in study.cases()] == ["a", "b", "a", None]


def test_a_slip_leaves_no_study_behind(tmp_path):
    for slip in (["--kind", "xray"], ["--kind", "ct", tmp_path / "absent"]):
        assert isinstance(run("create", tmp_path / "study", *slip).exception, InputError)
        assert not (tmp_path / "study").exists()


def test_cases_are_removed_by_name_or_folder(study, tmp_path):
    study.add([save_photo(tmp_path / "wrong" / f"{name}.png") for name in "xy"])
    study.close()
    for slip in ("nobody", ""):
        assert "no case has" in str(run("remove", study.folder, "a", slip).exception)
    assert run("remove", study.folder, "a", tmp_path / "wrong").exit_code == 0
    with Study.open(study.folder) as reopened:
        assert [case.name for case in reopened.cases()] == ["b", "c"]


@pytest.mark.parametrize(
    ("kind", "name", "model"),
    [("dermoscopy", "痣", "dermoscopy"), ("ct", "Spleen", "ct-spleen"), ("ct", "liver", None)],
)
def test_a_study_gets_the_starter_for_its_target(monkeypatch, kind, name, model):
    starters = ["ct-spleen", "dermoscopy"]
    monkeypatch.setattr("segssm.inference.model_file.starter_names", lambda: starters)
    assert starter_for(kind, [name]) == model


def test_names_survive_output_that_is_redirected_on_windows(tmp_path):
    folder = tmp_path / "皮肤 study"
    assert run("create", folder, "--kind", "dermoscopy", "--class", "痣").exit_code == 0
    command = [sys.executable, "-m", "segssm", "study", "status", folder]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "1 痣" in output.decode() and "Model    dermoscopy" in output.decode()
