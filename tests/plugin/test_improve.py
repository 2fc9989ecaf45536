"""The Improve tab in a real window, with real jobs."""

import os
import re
import signal

import numpy as np
import pytest

from napari_segssm.improve import start_form
from napari_segssm.improve.improve_panel import ImprovePanel
from napari_segssm.panels import dialogs
from segssm.improve.standing import Standing
from segssm.study import Study
from tests.improve.studies import disc_study, held_out, truth
from tests.models import tiny_model

KILL = getattr(signal, "SIGKILL", signal.SIGTERM)
PATIENCE = 400


def save_constant_model(path, logit):
    """It outlines nothing or everything, until it is trained."""
    model = tiny_model({1: "disc"}, size=(32, 32))
    model.network.head.weight.data[:] = 0
    model.network.head.bias.data[:] = logit
    model.card = model.card.model_copy(update={"name": path.stem})
    model.save(path)
    return path


@pytest.fixture
def folder(tmp_path):
    """Nineteen approved discs and three to do, with a model that outlines everything."""
    model = save_constant_model(tmp_path / "everything.safetensors", 0.1)
    with disc_study(tmp_path, approved=19, model=model) as study:
        study.last_case = 20
    yield study.folder
    if (standing := Standing.read(study.folder)) and standing.pid:
        os.kill(standing.pid, KILL)


def open_tab(user, folder):
    user.open(folder)
    user.tab("Improve")
    panel = user.find(ImprovePanel)
    user.wait(lambda: panel.improver.findings)
    return panel


def start(user, panel, tmp_path, monkeypatch, *, minutes):
    recipe = tmp_path / "toy.yaml"
    recipe.write_text(
        "extends: finetune\nepochs: 4\nmin_epoch_steps: 10\noptimiser: {rate: 0.02}\naverage: 0"
    )
    monkeypatch.setattr(dialogs, "choose_file", lambda *_: recipe)
    panel.start.minutes.offer([*start_form.BUDGETS.items(), ("The recipe's", None)], minutes)
    user.click("Advanced")
    user.pick(panel.start.recipe, "A recipe file")
    user.wait(panel.start.start.isEnabled)
    user.click("Improve the model")
    user.wait(lambda: panel.job.isVisible() and not user.workspace.services.task)
    assert panel.improver.standing.state == "training"


def wait_for_state(user, panel, state):
    improver = panel.improver
    user.wait(lambda: improver.findings and improver.standing.state == state, PATIENCE)


def test_from_corrections_to_a_better_model_and_back(user, folder, tmp_path, monkeypatch):
    panel = open_tab(user, folder)
    study, session = user.study, user.session
    user.view.mask.data_setitem(np.nonzero(truth(session.record) == 0), 0)
    user.click("Approve")
    user.wait_for_case("doe020")
    user.wait_until_saved()
    start(user, panel, tmp_path, monkeypatch, minutes=None)

    # Annotating goes on meanwhile.
    user.key("E")
    user.stroke((10, 10), (10, 40))
    corrected = user.mask.copy()
    assert not corrected.all()
    session.step(1)
    user.wait_for_case("doe021")
    assert user.mask.all()

    user.wait(panel.verdict.isVisible, PATIENCE)
    assert panel.verdict.headline.text() == "The new model is better."
    assert "Masks approved unchanged favour" in panel.verdict.notes.text()
    assert session.model.name == "everything"
    cases = panel.verdict.cases
    user.click(cases.viewport(), at=cases.visualItemRect(cases.item(0)).center())
    assert (
        panel.verdict.outlines.isVisible() and not panel.verdict.outlines.picture.pixmap().isNull()
    )
    panel.verdict.outlines.hide()

    user.click("Adopt the new model")
    user.wait(lambda: study.case(22).model == "model-round-1")
    assert user.mask.mean() < 0.5
    assert np.array_equal(study.masks.load(21), corrected)
    assert np.array_equal(study.masks.load(20), truth(study.case(20)))

    models = panel.models.list
    user.wait(lambda: models.count() == 2 and panel.start.isVisible())
    assert re.search(r"1 case: \d\d\.\d% corrected, 0 unchanged", models.item(1).text())
    models.setCurrentRow(1)
    panel.models.restore.click()
    user.wait(lambda: study.case(22).model == "everything")
    assert user.mask.all()


def test_a_job_is_found_again_and_survives_a_cancel_and_a_kill(user, folder, tmp_path, monkeypatch):
    start(user, open_tab(user, folder), tmp_path, monkeypatch, minutes=60)
    pid = Standing.read(folder).pid
    user.reset()
    panel = open_tab(user, folder)
    user.wait(lambda: panel.job.curves is not None, PATIENCE)
    assert panel.improver.standing.pid == pid and "left" in panel.job.status.text()
    assert len(panel.job.curves.lines["val_dice"].xData) >= 1

    user.click("Stop")
    wait_for_state(user, panel, "cancelled")
    user.click("Resume")
    wait_for_state(user, panel, "training")
    user.tab("Outline")
    os.kill(panel.improver.standing.pid, KILL)
    user.wait(lambda: "ended unexpectedly" in user.message)
    user.tab("Improve")
    user.wait(panel.job.resume.isVisible)
    with user.answering("Discard"):
        user.click("Discard")
    user.wait(panel.start.isVisible)
    assert user.session.model.name == "everything"


def test_a_worse_model_is_not_recommended_and_never_judged_on_old_masks(
    user, folder, tmp_path, monkeypatch
):
    worse = save_constant_model(tmp_path / "nothing.safetensors", -9)
    monkeypatch.setattr(dialogs, "choose_file", lambda *_: worse)
    panel = open_tab(user, folder)
    panel.elsewhere.bring.click()
    user.wait(panel.verdict.isVisible, PATIENCE)
    assert panel.verdict.headline.text() == "The new model is worse. Keep the current one."
    with user.answering("Cancel"):
        user.click("Adopt anyway")
    assert user.study.models.current.name == "everything"

    case = held_out(user.study)[0].id
    user.session.write(case, lambda: user.study.mark(case, "flagged"))
    user.wait(lambda: not panel.verdict.isVisible())
    user.wait(panel.verdict.isVisible, PATIENCE)
    assert panel.verdict.headline.text() == "Too few cases to tell."


def test_without_enough_masks_it_says_how_many_more(by_hand):
    by_hand.tab("Improve")
    form = by_hand.find(ImprovePanel).start
    by_hand.wait(lambda: "Approve 10 more cases first." in form.explanation.text())
    assert form.start.text() == "Train the first model" and not form.start.isEnabled()


def test_a_bundle_is_exported(user, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path)
    open_tab(user, folder).elsewhere.export.click()
    user.wait(lambda: "Wrote 15 cases" in user.message)
    assert len(list(tmp_path.glob("segssm-bundle-*/images/*.png"))) == 15


def test_most_useful_next_leads_to_the_least_sure_draft(user, tmp_path, photo_model):
    with disc_study(tmp_path, approved=0, spare=7, model=photo_model) as study:
        folder = study.folder
    user.open(folder)
    user.tab("Cases")
    user.click("Most useful next")
    user.wait(lambda: user.session.worklist.counts["draft"] == 7 and not user.session.batch)
    user.wait_until_saved()
    ranked = sorted(user.study.cases()[1:], key=lambda case: -case.uncertainty)
    order = [case.id for case in ranked]
    assert user.session.worklist.shown == [1, *order] and order != sorted(order)
    user.click("Skip")
    assert user.session.case == order[0]

    user.reset()
    with Study.open(folder, read_only=True) as study:
        assert study.last_case == order[0]
    user.open(folder)
    user.wait(lambda: user.session.worklist.shown == [*order, 1])


def test_a_model_from_the_picker_is_compared_before_it_can_draft(user, folder, tmp_path):
    user.open(folder)
    user.session.choose_model(save_constant_model(tmp_path / "nothing.safetensors", -9))
    user.wait(lambda: "See the Improve tab" in user.message)
    user.tab("Improve")
    user.wait(user.find(ImprovePanel).verdict.isVisible, PATIENCE)
    assert user.study.models.current.name == user.session.model.name == "everything"
