import json

from typer.testing import CliRunner

from segssm.cli import app
from segssm.errors import InputError
from segssm.study import Study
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
