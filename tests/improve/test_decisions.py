import numpy as np
import PIL.Image
import pytest

from segssm.errors import InputError
from segssm.improve import job
from segssm.improve.decisions import adopt, discard, fresh_comparison
from segssm.improve.drafting import refresh_drafts
from segssm.improve.standing import Standing
from segssm.io import read_image
from segssm.io.fingerprint import group_fingerprint, image_fingerprint
from tests.improve.studies import (
    approve,
    disc_study,
    held_out,
    save_discs,
    save_red_finder,
    truth,
    with_a_gap,
)


def compare_with(study, model):
    return fresh_comparison(study, job.bring_in(study, model))


def test_a_better_model_is_adopted_and_refreshes_untouched_drafts_only(study, good):
    drafted, edited, flagged = study.cases()[-3:]
    refresh_drafts(study, new=True)
    study.masks.save_edit(edited.id, with_a_gap(truth(edited)))
    study.mark(flagged.id, "flagged")
    before = {case.id: case.revision for case in study.cases()}

    comparison = compare_with(study, good)
    assert [each.name for each in comparison.cases] == [case.name for case in held_out(study)]
    assert comparison.verdict == "better" and comparison.candidate_dice > 0.95
    assert study.models.current.name == "poor"

    assert adopt(study) == study.models.current
    assert refresh_drafts(study).drafts == 1
    assert [case.id for case in study.cases() if case.revision != before[case.id]] == [drafted.id]
    assert Standing.read(study.folder) is None


def test_a_worse_model_is_adopted_only_against_advice_and_can_be_undone(
    tmp_path, good, poor, toy_jobs
):
    with disc_study(tmp_path, model=good) as study:
        comparison = compare_with(study, poor)
        assert comparison.verdict == "worse" and len(comparison.worse) == 4
        with pytest.raises(InputError, match=r"not adopted\. The new model is worse"):
            adopt(study)
        assert [each.name for each in study.models.all()] == ["good"]
        adopt(study, against_advice=True)
        study.models.adopt("good")
        assert [each.model for each in study.models.history()] == ["good", "poor", "good"]


def test_a_discarded_candidate_leaves_no_trace_in_the_study(study, good):
    job.bring_in(study, good)
    with pytest.raises(InputError, match="adopt or discard the waiting candidate"):
        job.improve(study)
    assert discard(study).candidate.exists()
    assert [each.name for each in study.models.all()] == ["poor"]
    with pytest.raises(InputError, match="there is no candidate"):
        adopt(study)


@pytest.mark.parametrize("change", ["mask", "flag", "group", "model", "candidate", "more cases"])
def test_a_comparison_is_never_used_once_its_basis_has_changed(study, good, tmp_path, change):
    round_ = job.bring_in(study, good)
    case = held_out(study)[0]
    if change == "mask":
        study.masks.approve(case.id, with_a_gap(truth(case)))
    elif change == "flag":
        study.mark(case.id, "flagged")
    elif change == "group":
        trained = next(each.case for each in study.approved() if each.part == "train")
        study.set_groups({case.id: "twin", trained.id: "twin"})
    elif change == "model":
        other = save_red_finder(tmp_path / "other.safetensors", above=150)
        study.models.adopt(study.models.add(other).name)
    elif change == "candidate":
        save_red_finder(round_.candidate, above=300)
    else:
        study.add([save_discs(tmp_path / "more", range(50, 55))])
        approve(study, study.cases()[-8:])
    with pytest.raises(InputError, match="compare them first"):
        adopt(study, against_advice=True)
    assert fresh_comparison(study, job.compare(study))


def test_work_on_other_cases_leaves_a_comparison_standing(study, good):
    round_ = job.bring_in(study, good)
    trained = next(each.case for each in study.approved() if each.part == "train")
    study.masks.approve(trained.id, with_a_gap(truth(trained)))
    refresh_drafts(study, new=True)
    assert fresh_comparison(study, round_)


def test_cases_that_the_candidate_has_seen_are_not_scored(study, tmp_path):
    by_image, by_patient, by_sibling, clean = held_out(study)
    sibling = study.cases()[-1]
    study.set_groups({by_patient.id: "Smith", by_sibling.id: "Jones", sibling.id: "Jones"})
    study.images.read(sibling.id)
    model = save_red_finder(
        tmp_path / "cheat.safetensors",
        above=140,
        images=[image_fingerprint(read_image(case.image)) for case in (by_image, sibling)],
        groups=[group_fingerprint("Smith")],
        known=False,
    )
    comparison = compare_with(study, model)
    assert [each.case for each in comparison.cases] == [clean.id]
    assert comparison.seen == 3 and not comparison.recommended
    assert "Nothing records all that cheat learnt from" in comparison.notes[-1]


def test_a_resaved_copy_of_a_training_picture_is_not_scored(study, good):
    case = held_out(study)[0]
    trained = next(each.case for each in study.approved() if each.part == "train")
    pixels = read_image(trained.image).pixels.copy()
    pixels[0, 0] += 1
    PIL.Image.fromarray(pixels).save(case.image)
    study.images.accept_change(case.id)
    study.masks.approve(case.id, truth(trained))
    comparison = compare_with(study, good)
    assert comparison.seen == 1 and case.id not in [each.case for each in comparison.cases]


def test_a_missing_image_is_left_out_and_counted(study, good):
    held_out(study)[0].image.unlink()
    comparison = compare_with(study, good)
    assert (len(comparison.cases), comparison.unreadable, comparison.seen) == (3, 1, 0)


def test_masks_approved_unchanged_are_said_to_favour_their_model(tmp_path, good, poor, toy_jobs):
    with disc_study(tmp_path, approved=0, spare=10, model=poor) as study:
        refresh_drafts(study, new=True)
        for case in study.cases():
            study.masks.approve(case.id)
        comparison = compare_with(study, good)
    assert comparison.current_dice == 1
    assert any("2 of these came unchanged from the current model" in n for n in comparison.notes)


def test_a_model_is_scored_in_the_studys_own_labels(study, tmp_path):
    model = save_red_finder(tmp_path / "six.safetensors", above=140, classes={6: "Disc"})
    round_ = job.bring_in(study, model)
    comparison = fresh_comparison(study, round_)
    assert comparison.candidate_dice > 0.95
    assert np.array(PIL.Image.open(round_.picture(comparison.cases[0].case))).shape == (675, 900, 3)


def test_a_file_that_is_no_model_starts_no_round(study, tmp_path):
    (tmp_path / "notes.safetensors").write_text("not weights")
    with pytest.raises(InputError, match="not a model file"):
        job.bring_in(study, tmp_path / "notes.safetensors")
    assert Standing.read(study.folder) is None
