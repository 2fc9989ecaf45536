import json

from tests.cli.conftest import segssm_cli  # noqa: F401
from tests.improve.studies import QUICK, disc_study, held_out, truth, with_a_gap

# ruff: noqa: F811


def test_compare_promote_and_restore(segssm_cli, study, good):
    case = held_out(study)[0]
    compared = segssm_cli("study", "compare", study.folder, good, "--json")
    assert json.loads(compared.out)["verdict"] == "better"
    assert "open in another window" in segssm_cli("study", "promote", study.folder).err
    study.masks.approve(case.id, with_a_gap(truth(case)))
    study.close()

    assert "Drafted 3 cases" in segssm_cli("study", "draft", study.folder).err
    promoted = segssm_cli("study", "promote", study.folder)
    assert promoted.status == 0 and "The new model is better." in promoted.out
    assert "Adopted good" in promoted.err and "Drafted 3 cases" in promoted.err
    listed = [line.split() for line in segssm_cli("study", "next", study.folder).out.splitlines()]
    assert len(listed) == 3 and listed == sorted(listed, key=lambda row: row[0], reverse=True)

    assert "no model is called best" in segssm_cli("study", "restore", study.folder, "best").err
    segssm_cli("study", "restore", study.folder, "poor")
    assert "poor (current)" in segssm_cli("study", "rounds", study.folder).out


def test_promote_refuses_a_worse_model(segssm_cli, tmp_path, good, poor, toy_jobs):
    with disc_study(tmp_path, model=good) as study:
        segssm_cli("study", "compare", study.folder, poor)
    refused = segssm_cli("study", "promote", study.folder)
    assert refused.status == 1 and "worse" in refused.out and "--force" in refused.err
    assert segssm_cli("study", "discard", study.folder).status == 0
    summary = json.loads(segssm_cli("study", "rounds", study.folder, "--json").out)
    assert (summary["current"], summary["models"], summary["job"]) == ("good", ["good"], None)


def test_improve_works_while_a_window_has_the_study(segssm_cli, study):
    settings = [f"--set={each}" for each in (*QUICK, "minutes=null")]
    result = segssm_cli("study", "improve", study.folder, *settings)
    assert result.status == 0 and "on 4 held-out cases" in result.out


def test_a_bundle_trains_with_the_command_that_it_prints(segssm_cli, study, tmp_path, monkeypatch):
    settings = [f"--set={each}" for each in QUICK]
    made = segssm_cli("study", "bundle", study.folder, "--out", tmp_path / "out", *settings)
    monkeypatch.chdir(tmp_path / "out")
    assert segssm_cli(*made.out.split()[1:]).status == 0
    assert (tmp_path / "out" / "run" / "model.safetensors").exists()


def test_drafting_with_another_model_needs_a_comparison_once_one_is_possible(
    segssm_cli, study, tmp_path, good, poor
):
    study.close()
    refused = segssm_cli("study", "draft", study.folder, "--model", good)
    assert refused.status == 1 and "compare this model first" in refused.err
    with disc_study(tmp_path / "young", approved=0, model=poor) as young:
        pass
    assert "Drafted 3" in segssm_cli("study", "draft", young.folder, "--model", good).err
