"""Stopping, failing and resuming."""

import itertools
import signal
from types import SimpleNamespace

import PIL.Image
import pytest
import torch
from safetensors.torch import load_file

from segssm.errors import InputError
from segssm.fit.reporter import Watcher
from segssm.fit.run_folder import RunFolder
from segssm.fit.splits import read_split
from tests.fit.toys import QUICK, ToyNetwork, disc, same_tensors, write_dataset

# Four epochs of three steps.
PLAN = ("epochs=4", "min_epoch_steps=3", "augmentation.appearance.noise=1")


class Interrupter(Watcher):
    def __init__(self, progress, action):
        self.progress, self.action = progress, action

    def show(self, status):
        if status.state == "training" and status.progress >= self.progress:
            self.progress = 2
            self.action()


class Killed(BaseException):
    """Nothing in the run catches this, so nothing gets saved on the way out."""


def kill():
    raise Killed


@pytest.fixture
def run(tmp_path):
    return RunFolder(tmp_path / "run")


@pytest.fixture
def ends_as_unbroken(discs, toy_train, run, tmp_path):
    def check():
        assert toy_train(discs, resume=True).state == "finished"
        toy_train(discs, *PLAN, out="unbroken")
        unbroken = RunFolder(tmp_path / "unbroken")
        assert same_tensors(load_file(run.checkpoint), load_file(unbroken.checkpoint))
        assert same_tensors(load_file(run.model), load_file(unbroken.model))
        pairs = zip(run.read_metrics(), unbroken.read_metrics(), strict=True)
        assert all(one | {"seconds": 0} == other | {"seconds": 0} for one, other in pairs)

    return check


@pytest.mark.parametrize("progress", [0, 0.3, 0.4, 0.9])
def test_ctrl_c_resumes_exactly(progress, discs, toy_train, ends_as_unbroken, request):
    # A shell starts background jobs with Ctrl+C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    watcher = Interrupter(progress, lambda: signal.raise_signal(signal.SIGINT))
    assert toy_train(discs, *PLAN, watcher=watcher).state == "stopped"
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    ends_as_unbroken()


def test_another_program_can_ask_for_a_stop(discs, toy_train, run, ends_as_unbroken):
    def follow():
        assert run.is_alive() and run.read_status().state == "training"
        run.request_stop()

    assert toy_train(discs, *PLAN, watcher=Interrupter(0.3, follow)).state == "stopped"
    assert not run.is_alive()
    ends_as_unbroken()


@pytest.mark.parametrize("progress", [0, 0.6, 1])
def test_a_killed_run_resumes_exactly(progress, discs, toy_train, run, ends_as_unbroken):
    with pytest.raises(Killed):
        toy_train(discs, *PLAN, watcher=Interrupter(progress, kill))
    assert run.read_status().state == "stopped"
    ends_as_unbroken()


def test_the_time_budget_leaves_out_pauses(discs, toy_train, run, monkeypatch):
    def start_clock(at):
        clock = SimpleNamespace(monotonic=itertools.count(at, 2).__next__)
        monkeypatch.setattr("segssm.fit.loop.time", clock)

    start_clock(1)
    stopped = toy_train(discs, *PLAN, "minutes=1", watcher=Interrupter(0.4, run.request_stop))
    start_clock(100_000)
    toy_train(discs, resume=True)
    last = run.read_metrics()[-1]
    assert 0.4 <= stopped.progress < 0.5 and last["epoch"] > 4
    assert 60 <= last["seconds"] <= 62 and last["rate"] == pytest.approx(1e-5)


def overflow(logits):
    return logits * torch.inf


def exhaust(logits):
    return torch.empty(2**60, dtype=torch.uint8)


@pytest.mark.parametrize(
    ("fault", "advice"), [(overflow, "optimiser.rate"), (exhaust, "batch_size")]
)
def test_a_failure_gives_advice_and_keeps_the_last_good_state(
    fault, advice, discs, toy_train, run, ends_as_unbroken
):
    forward = ToyNetwork.forward
    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match=advice):

        def spoil():
            patch.setattr(ToyNetwork, "forward", lambda *given: fault(forward(*given)))

        toy_train(discs, *PLAN, watcher=Interrupter(0.55, spoil))
    assert run.read_status().state == "failed" and advice in run.read_status().error
    assert all(tensor.isfinite().all() for tensor in load_file(run.model).values())
    ends_as_unbroken()


def test_a_run_can_be_extended_with_a_smaller_batch(discs, toy_train, run):
    toy_train(discs, *PLAN, watcher=Interrupter(0.3, run.request_stop))
    toy_train(discs, "epochs=6", "batch_size=3", resume=True)
    assert [record["epoch"] for record in run.read_metrics()] == [1, 2, 3, 4, 5, 6]


def test_resuming_ignores_new_cases_and_refuses_changed_ones(discs, toy_train, run):
    toy_train(discs)
    with pytest.raises(InputError, match="seed cannot change"):
        toy_train(discs, "seed=3", resume=True)
    write_dataset(discs, 14, group_size=2)
    with pytest.warns(UserWarning, match="left out 2 cases"):
        assert toy_train(discs, "epochs=3", resume=True).epoch == 3
    name = read_split(run.split)["discs"]["train"][0]
    PIL.Image.fromarray(disc(99)[1]).save(discs / "masks" / f"{name}.png")
    with pytest.raises(InputError, match="not those that"):
        toy_train(discs, resume=True)


def test_half_written_files_are_cleared_away(discs, toy_train, run):
    toy_train(discs)
    half, foreign = run.path / ".0123456789ab-last.safetensors", run.path / ".notes-last.txt"
    half.touch(), foreign.touch()
    toy_train(discs, resume=True)
    assert foreign.exists() and not half.exists()


def test_a_damaged_checkpoint_is_named(discs, toy_train, run):
    toy_train(discs)
    run.checkpoint.write_bytes(run.checkpoint.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"last\.safetensors is damaged"):
        toy_train(discs, resume=True)


def test_a_stop_asked_for_during_start_up_is_honoured_once(discs, toy_train, run):
    run.request_stop()
    assert toy_train(discs).state == "stopped" and not run.model.exists()
    assert toy_train(discs, *QUICK, resume=True).state == "finished"
