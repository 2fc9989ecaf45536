import numpy as np
import pytest

import segssm
from segssm import Assist, Draft, Image, InputError
from segssm.inference.assist import weights
from segssm.inference.assist.picture import Picture
from segssm.inference.assist.prompts import Box, Click, Question
from segssm.inference.assist.regions import deepest
from segssm.inference.assist.sheet import Sheet
from tests.sams import ColourSam, ball, blots, dice, disc

SHAPE = (150, 200)
ONE, OTHER = disc(SHAPE, 70, 60, 35), disc(SHAPE, 90, 160, 20)
PHOTO = Image(blots(ONE, OTHER))
ROWS, COLUMNS = np.indices(SHAPE)


def draft_of(region, label=1):
    return Draft(np.where(region, 0.9, 0.05).astype(np.float32)[None], (label,), region.shape)


def start(*arguments, **options):
    return Assist(ColourSam()).start(*arguments, **options)


class NoisySam(ColourSam):
    def decode(self, pixels, question):
        random = np.random.default_rng(len(question.points))
        return random.normal(0, 5, (4, 8, 8)).astype(np.float32), random.random(4)


class StubbornSam(ColourSam):
    def decode(self, pixels, question):
        return super().decode(pixels, Question(np.array([[70 / 150, 60 / 200, 1]])))


def test_a_click_outlines_from_nothing():
    assert dice(start(PHOTO).click(70, 60), ONE) > 0.95


def test_a_click_completes_its_region_and_leaves_the_others_as_they_were():
    draft = draft_of((ONE & (COLUMNS < 65)) | (OTHER & (ROWS < 90)), label=6)
    mask = start(PHOTO, draft).click(70, 80)
    assert dice(mask[:, :120] == 6, ONE[:, :120]) > 0.95
    assert (mask[:, 120:] == draft.mask[:, 120:]).all()


def test_a_click_trims_a_leak():
    draft = draft_of(ONE | disc(SHAPE, 105, 85, 22))
    assert dice(start(PHOTO, draft).click(112, 92, include=False), ONE) > 0.95


def test_many_clicks_on_one_piece_do_not_make_a_click_on_another_timid():
    draft = draft_of((ONE & (COLUMNS < 65)) | OTHER)
    clicks = [Click(row, 160) for row in range(75, 105)]
    sheet = Sheet(Picture(PHOTO.pixels), draft.mask, draft=draft, clicks=clicks)
    assert dice(sheet.corrected(ColourSam(), Click(70, 80)), ONE | OTHER) > 0.95


def test_a_click_on_a_sliver_at_the_outline_leaves_no_bump():
    target = disc((256, 256), 128, 128, 60)
    sliver = target & (np.arange(256) == 187)
    mask = start(Image(blots(target)), draft_of(target & ~sliver)).click(128, 187)
    assert mask[128, 187] and not mask[:, 188:].any()


@pytest.mark.parametrize("shape", [(1, 1), (1, 400), (150, 200), (900, 1300)])
def test_whatever_sam_says_every_click_is_honoured_and_goes_one_way(shape):
    random, clicks = np.random.default_rng(0), {}
    session = Assist(NoisySam()).start(Image(np.zeros((*shape, 3), np.uint8)))
    for number in range(6):
        pixel, include = tuple(random.integers(shape).tolist()), number % 3 != 2
        before, clicks[pixel] = session.mask, include
        after = session.click(*pixel, include)
        assert all(after[each] == wanted for each, wanted in clicks.items())
        assert (after >= before).all() if include else (after <= before).all()


def test_clicks_reach_an_outline_that_sam_cannot_see_and_never_lose_much():
    target = disc(SHAPE, 70, 60, 28) | disc(SHAPE, 45, 85, 25) | disc(SHAPE, 100, 45, 16)
    session = Assist(StubbornSam()).start(PHOTO, draft_of(ONE))
    scores = [dice(session.mask, target)]
    for _ in range(12):
        row, column, _ = deepest((session.mask > 0) != target)
        scores.append(dice(session.click(row, column, target[row, column]), target))
    assert scores[0] < 0.8 and scores[-1] > 0.9 and np.diff(scores).min() > -0.005


def test_hand_edits_and_other_classes_stay_unless_they_are_clicked():
    draft = draft_of(ONE & (COLUMNS < 65))
    erased, hair = disc(SHAPE, 70, 55, 6), disc(SHAPE, 55, 80, 5)
    session = start(PHOTO, draft, mask=np.where(hair, 2, draft.mask * ~erased))
    mask = session.click(80, 80)
    assert dice(mask == 1, ONE & ~erased & ~hair) > 0.95
    assert not mask[erased].any() and (mask[hair] == 2).all()
    mask = session.click(70, 55)
    assert mask[erased].mean() > 0.9 and (mask[hair] == 2).all()


def test_a_box_replaces_an_attempt_at_the_same_thing_only():
    draft = draft_of(disc(SHAPE, 80, 70, 45) | OTHER)
    mask = start(PHOTO, draft).box(*Box.around(ONE))
    assert dice(mask, ONE | OTHER) > 0.97 and mask[OTHER].all()


def test_a_small_target_in_a_large_photo_is_cropped_after_a_first_answer():
    target = disc((2000, 3000), 1500, 700, 30)
    sam, previews = ColourSam(), []
    sheet = Sheet(Picture(blots(target)), np.zeros(target.shape, np.uint8))
    mask = sheet.corrected(sam, Click(1500, 700), previews.append)
    assert dice(mask, target) > max(dice(previews[0], target), 0.98)
    Sheet(sheet.picture, mask).corrected(sam, Click(1500, 728, False), previews.append)
    assert len(sam.seen) == 2 and len(previews) == 1


def test_both_of_a_pair_of_organs_are_carried_and_no_further_than_a_corrected_slice():
    voxels, organ = (np.concatenate([each, each], 2) for each in ball())
    mask = np.zeros(organ.shape, np.uint8)
    mask[6], mask[8, 0, 0] = organ[6], 1
    steps = []
    session = start(Image(voxels, affine=np.eye(4)), mask=mask)
    carried = session.carry(6, lambda done, _: steps.append(done))
    assert dice(carried[:8], organ[:8]) > 0.95 and (carried[8:] == mask[8:]).all()
    assert steps == [1, 2, 3, 4]


SCAN = Image(ball()[0], affine=np.eye(4))


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda: start(PHOTO).click(150, 0), "150×200"),
        (lambda: start(PHOTO).click(-1, 0), "no pixel"),
        (lambda: start(PHOTO).box(20, 20, 10, 40), "no pixel"),
        (lambda: start(PHOTO, draft_of(ONE[:9])), "the draft's is"),
        (lambda: start(PHOTO, label=0), "1 to 255"),
        (lambda: start(PHOTO).carry(0), "Only a scan"),
        (lambda: start(SCAN).click(5, 5), "which slice"),
        (lambda: start(SCAN).click(5, 5, index=14), "0 to 13"),
        (lambda: start(SCAN).carry(6), "no outline"),
    ],
)
def test_bad_input_is_named(action, cause):
    with pytest.raises(InputError, match=cause):
        action()


def test_the_real_model_outlines_and_corrects():
    if not weights.downloaded():
        pytest.skip("needs SAM 2.1, which segssm.load_assist() downloads")
    assist = segssm.load_assist()
    assert dice(assist.start(PHOTO).click(70, 60), ONE) > 0.95
    leaking = draft_of(ONE | disc(SHAPE, 105, 85, 22))
    assert dice(assist.start(PHOTO, leaking).click(112, 92, include=False), ONE) > 0.95
