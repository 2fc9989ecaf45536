import os

import pytest

from segssm.improve.rounds import Activity
from segssm.improve.work import work
from tests.fit.toys import ToyNetwork
from tests.improve.studies import disc_study, save_red_finder


@pytest.fixture
def toy_jobs(monkeypatch):
    """Jobs run at once, in this process and on the toy network. test_job.py has real ones."""

    def launch(round_, stage):
        work(round_, train=stage == "training")
        round_.note_activity(Activity(stage="ended", pid=os.getpid()))
        return round_

    monkeypatch.setattr("segssm.improve.job._launch", launch)
    monkeypatch.setattr("segssm.fit.training.build_network", ToyNetwork)
    monkeypatch.setattr("segssm.inference.model.build_network", ToyNetwork)


@pytest.fixture
def good(tmp_path):
    return save_red_finder(tmp_path / "good.safetensors", above=140)


@pytest.fixture
def poor(tmp_path):
    return save_red_finder(tmp_path / "poor.safetensors", above=213)


@pytest.fixture
def study(tmp_path, poor, toy_jobs):
    """Twenty approved discs and three new ones, with a model that finds half of each."""
    with disc_study(tmp_path, model=poor) as study:
        yield study
