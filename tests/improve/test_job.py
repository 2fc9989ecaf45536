"""Real job processes, on a small real network."""

import os
import signal
import subprocess
import sys

import pytest

from segssm.errors import InputError
from segssm.improve import job
from segssm.improve.decisions import discard, fresh_comparison
from segssm.improve.planning import Options
from segssm.improve.standing import Standing
from tests.improve.studies import disc_study, wait_for
from tests.models import save_tiny_model


@pytest.fixture
def real_study(tmp_path):
    with disc_study(
        tmp_path, approved=8, model=save_tiny_model(tmp_path / "m.safetensors")
    ) as study:
        yield study
        if (standing := Standing.read(study.folder)) and standing.pid:
            os.kill(standing.pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def test_a_job_outlives_its_starter_and_resumes_after_a_kill_and_a_cancel(real_study):
    study = real_study
    settings = ["--set=min_epoch_steps=2", "--set=preprocessing.size=[32,32]", "--minutes=60"]
    command = [sys.executable, "-m", "segssm", "study", "improve", study.folder, "--detach"]
    subprocess.run([*command, *settings], check=True, capture_output=True)
    standing = Standing.read(study.folder)
    assert standing.state == "training"
    if sys.platform != "win32":
        assert os.getpriority(os.PRIO_PROCESS, standing.pid) > os.getpriority(os.PRIO_PROCESS, 0)
    for refused in (job.improve, job.resume, discard):
        with pytest.raises(InputError, match="still running"):
            refused(study)

    wait_for(study, lambda now: len(now.records) > 1)
    os.kill(standing.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    killed = wait_for(study, lambda now: not now.is_running)
    assert killed.state == "interrupted" and killed.has_candidate

    job.resume(study)
    wait_for(study, lambda now: len(now.records) > len(killed.records))
    assert job.cancel(study.folder)
    stopped = wait_for(study, lambda now: not now.is_running)
    assert stopped.state == "cancelled" and stopped.records[0] == killed.records[0]
    assert fresh_comparison(study, stopped.round) is None and not job.cancel(study.folder)


def test_a_failure_shows_its_cause_and_does_not_block_the_next_try(real_study):
    job.improve(real_study, Options(device="abacus"))
    failed = wait_for(real_study, lambda now: not now.is_running)
    assert failed.state == "failed" and "abacus" in failed.describe()

    assert job.improve(real_study).number == 2
    job.cancel(real_study.folder)
    assert wait_for(real_study, lambda now: not now.is_running).state == "cancelled"
