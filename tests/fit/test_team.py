"""The real command and the real H-vmunet, in real processes."""

import os
import socket
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

from segssm.fit.run_folder import RunFolder
from tests.fit.toys import same_tensors, write_dataset

SETTINGS = [
    *("preprocessing.size=[32,32]", "network.drop_path=0", "augmentation={}", "batch_size=4"),
    *("min_epoch_steps=1", "split={val: 0.27, test: 0}", "optimiser.rate=0.0002"),
]


def command(data, out, *more, launcher=()):
    settings = [word for setting in SETTINGS for word in ("--set", setting)]
    options = ["--recipe", "general", "--epochs", "2", "--device", "cpu", "--out", out, *settings]
    return [sys.executable, *launcher, "-m", "segssm", "train", data, *options, *more]


def finish(words):
    done = subprocess.run(words, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("data") / "discs", 11, group_size=1)


@pytest.fixture(scope="module")
def alone(data):
    finish(command(data, data.parent / "alone"))
    return RunFolder(data.parent / "alone")


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_match_one_and_count_each_case_once(data, alone, tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "GLOO_SOCKET_IFNAME", "lo")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    said = finish(command(data, tmp_path, launcher=[*torchrun, f"--master-port={port}"]))
    assert said.count("Epoch 2") == said.count("The model is") == 1
    pair = RunFolder(tmp_path)
    for one, two in zip(alone.read_metrics(), pair.read_metrics(), strict=True):
        assert one["val_cases"] == two["val_cases"] == 3
        assert two["train_loss"] == pytest.approx(one["train_loss"], abs=1e-5)
        assert two["val_loss"] == pytest.approx(one["val_loss"], abs=1e-4)
        assert two["val_dice"] == pytest.approx(one["val_dice"], abs=2e-3)
    # Adam's first moment is linear in the gradients, so it would show a wrong scale.
    one, two = (
        torch.cat(
            [v.flatten() for k, v in sorted(load_file(run.checkpoint).items()) if "exp_avg/" in k]
        )
        for run in (alone, pair)
    )
    assert (one - two).norm() < 1e-3 * one.norm()


def test_a_run_killed_outright_resumes_to_the_same_weights(data, alone, tmp_path):
    run = RunFolder(tmp_path)
    with subprocess.Popen(command(data, tmp_path), stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not run.model.exists():
            time.sleep(0.01)
        process.kill()
    assert run.read_status().state == "stopped"
    assert "Resuming" in finish(command(data, tmp_path, "--resume"))
    assert same_tensors(load_file(run.checkpoint), load_file(alone.checkpoint))
    assert sorted(each.name for each in tmp_path.iterdir()) == sorted(
        each.name for each in alone.path.iterdir()
    )
