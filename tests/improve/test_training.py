"""From approved masks to a candidate: readiness, the plan, the snapshot and the bundle."""

import json
import re
import shutil

import nibabel
import numpy as np
import PIL.Image
import pytest

from segssm.errors import InputError
from segssm.fit.manifest import read_manifest
from segssm.fit.training import train
from segssm.improve import job
from segssm.improve.bundle import export_bundle
from segssm.improve.decisions import adopt, fresh_comparison
from segssm.improve.planning import Options, plan_training
from segssm.improve.readiness import shortfall
from segssm.improve.standing import Standing
from segssm.inference.model_file import read_card
from segssm.io import read_image, read_mask
from segssm.io.fingerprint import image_fingerprint
from segssm.study import Study
from tests.improve.studies import QUICK, approve, disc_study, held_out, truth, with_a_gap

pytestmark = pytest.mark.filterwarnings("ignore::segssm.errors.InputWarning")
BRIEFLY = Options(minutes=None, settings=QUICK, device="cpu")


def fingerprints(cases):
    return {image_fingerprint(read_image(case.image)) for case in cases}


def test_it_says_how_many_more_are_needed(tmp_path, poor):
    with disc_study(tmp_path, approved=4, spare=2) as study:
        assert shortfall(study) == "Approve 6 more cases first."
        study.models.adopt(study.models.add(poor).name)
        with pytest.raises(InputError, match="Approve 1 more case first"):
            job.improve(study)
        assert Standing.read(study.folder) is None
        approve(study, study.cases()[4:5])
        assert shortfall(study) is None
        study.set_groups({case.id: "one video" for case in study.cases()[:5]})
        assert "1 more patient or video" in shortfall(study)


def test_the_plan_adapts_the_current_model_unless_a_network_is_chosen(study):
    recipe, parent = plan_training(study, Options(minutes=3))
    assert (parent.name, recipe.minutes, recipe.classes) == ("poor", 3, {1: "disc"})
    assert recipe.preprocessing == read_card(parent.path).preprocessing
    for network in ("hvmunet", "s5utis"):
        recipe, parent = plan_training(study, Options(network=network))
        assert (parent, recipe.network.name) == (None, network)
    for options in (Options(network="resnet"), Options(minutes=0), Options(recipe="nothing")):
        with pytest.raises(InputError):
            plan_training(study, options)


@pytest.mark.parametrize("classes", [["tongue"], ["left half", "right half"]])
def test_a_tongue_is_mirrored_and_tidied_only_when_it_is_the_target(tmp_path, classes):
    with Study.create(tmp_path, kind="tongue", classes=classes) as study:
        recipe = plan_training(study, Options()).recipe
    whole = classes == ["tongue"]
    assert bool(recipe.augmentation.geometry.flip_left_right) == bool(recipe.cleanup) == whole


def test_a_candidate_learns_from_all_but_the_held_out_cases(study):
    round_ = job.improve(study, BRIEFLY)
    card = read_card(round_.candidate)
    learnt = [each.case for each in study.approved() if each.part != "test"]
    assert set(card.lineage.images) == fingerprints(learnt)
    assert card.parent == "poor" and b"Doe" not in round_.candidate.read_bytes()
    assert len(fresh_comparison(study, round_).cases) == 4

    before = held_out(study)
    assert adopt(study, against_advice=True).name == "model-round-1"
    assert held_out(study) == before
    assert read_card(job.improve(study, BRIEFLY).candidate).name == "model-round-2"


def test_a_study_without_a_model_trains_its_first(tmp_path, toy_jobs):
    with disc_study(tmp_path, approved=10) as study:
        settings = (*QUICK, "epochs=20", "optimiser.rate=0.05")
        round_ = job.improve(study, Options(minutes=None, settings=settings))
        assert fresh_comparison(study, round_).verdict == "first"
        assert adopt(study) == study.models.current


def test_a_stopped_job_resumes_on_its_snapshot_after_edits_and_a_move(study, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            "segssm.improve.work._PassOnCancel.show",
            lambda self, status: status.epoch and self._round.run.request_stop(),
        )
        job.improve(study, BRIEFLY)
    assert Standing.read(study.folder).state == "cancelled"
    for case in study.cases():
        study.masks.approve(case.id, with_a_gap(truth(case)))
    study.close()
    for name in ("Jane Doe", "photos"):
        shutil.move(tmp_path / name, tmp_path / "moved" / name)

    with Study.open(tmp_path / "moved" / "Jane Doe") as moved:
        job.resume(moved)
        standing = Standing.read(moved.folder)
    assert standing.state == "done" and [each["epoch"] for each in standing.records] == [1, 2, 3]


def test_a_mask_that_training_left_out_is_named(study):
    case = next(each.case for each in study.approved() if each.part == "train")
    study.masks.approve(case.id, 1 - truth(case))
    comparison = fresh_comparison(study, job.improve(study, BRIEFLY))
    assert comparison.untrained == (case.name,)


def test_a_bundle_is_anonymous_trains_elsewhere_and_comes_back(tmp_path, poor, toy_jobs):
    exif = PIL.Image.Exif()
    exif[0x013B], exif[0x0112] = "Doe^Jane", 3
    (tmp_path / "camera").mkdir()
    noise = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    PIL.Image.fromarray(noise).save(tmp_path / "camera" / "doe999.jpg", exif=exif)
    with disc_study(tmp_path, model=poor) as study:
        trained = next(each.case for each in study.approved() if each.part == "train")
        [photo] = study.add([tmp_path / "camera"]).cases
        study.set_groups({photo: "Doe, J", trained.id: "Doe, J"})
        approve(study, [study.case(photo)])
        bundle = export_bundle(study, tmp_path / "out", Options(minutes=None, settings=QUICK))
        with pytest.raises(InputError, match="choose a new folder"):
            export_bundle(study, tmp_path / "out")

        for path in bundle.folder.rglob("*.*"):
            content = path.relative_to(bundle.folder).as_posix().encode() + path.read_bytes()
            assert not re.search(rb"(?i)doe\d\d\d|doe\^|doe, j|jane|exif", content), path
            assert str(tmp_path).encode() not in content
        cluster = shutil.move(bundle.folder, tmp_path / "cluster")
        cases = read_manifest(cluster).cases
        assert fingerprints(cases) == fingerprints(
            each.case for each in study.approved() if each.part != "test"
        )
        first, second = [case.group for case in cases if case.group]
        assert first == second

        parent, recipe = cluster / "parent.safetensors", cluster / "recipe.yaml"
        train([cluster], cluster / "run", recipe=recipe, init=parent, device="cpu")
        round_ = job.bring_in(study, cluster / "run" / "model.safetensors")
        comparison = fresh_comparison(study, round_)
        assert (len(comparison.cases), comparison.seen) == (4, 0)


@pytest.fixture
def scans(tmp_path, toy_jobs):
    """Four scans, each with slices 1 to 3 approved and a stray mark on slice 5."""
    mask = np.zeros((6, 32, 32), np.uint8)
    mask[1:4, 8:20, 10:22] = mask[5, 0, 0] = 1
    (tmp_path / "scans").mkdir()
    for seed in range(4):
        voxels = np.random.default_rng(seed).integers(-160, 100, mask.shape).astype(np.int16)
        affine = np.diag([-0.7, -0.7, 3, 1])
        affine[:3, 3] = 123.25
        scan = nibabel.Nifti1Image((voxels + 200 * mask.astype(np.int16)).T, affine)
        scan.header["descrip"] = "Doe^Jane"
        scan.to_filename(tmp_path / "scans" / f"doe{seed}.nii.gz")
    with Study.create(tmp_path / "ct", kind="ct") as study:
        for case in study.add([tmp_path / "scans"]).cases:
            study.masks.approve(case, mask, slices=[1, 2, 3])
        yield study


def test_scans_are_trained_and_compared_on_their_approved_slices(scans):
    round_ = job.improve(scans, BRIEFLY)
    assert read_card(round_.candidate).preprocessing.window
    [case] = fresh_comparison(scans, round_).cases
    assert case.slice in (1, 2, 3) and round_.picture(case.case).exists()


def test_a_bundle_of_scans_has_no_headers_and_no_unapproved_marks(scans, tmp_path):
    bundle = export_bundle(scans, tmp_path / "out")
    listing = json.loads((bundle.folder / "segssm-cases.json").read_text())
    assert [case["slices"] for case in listing["cases"]] == [[1, 2, 3]] * 3
    cases = read_manifest(bundle.folder).cases
    assert fingerprints(cases) < fingerprints(scans.cases())
    stored, image = nibabel.load(cases[0].image), read_image(cases[0].image)
    assert stored.header["descrip"] == b"" and not stored.affine[:3, 3].any()
    assert image.spacing == pytest.approx((3, 0.7, 0.7))
    assert read_mask(cases[0].mask, like=image).any((1, 2)).tolist() == [0, 1, 1, 1, 0, 0]
