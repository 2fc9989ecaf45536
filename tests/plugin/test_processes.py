"""What only a process of its own can show: `segssm gui`, quitting, and being killed."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from segssm.study import Study
from tests.plugin.killing import kill_while_editing
from tests.plugin.samples import make_study, save_photos

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux processes")

PAINT_AND_CLOSE = """
import pathlib, sys, napari
from qtpy.QtCore import QTimer
from tests.plugin.user import User

user = User()
user.open(pathlib.Path(sys.argv[1]))

def finish():
    user.view.mask.paint((30, 30), 1)
    user.window.close(quit_app=sys.argv[2] == "quit")

QTimer.singleShot(0, finish)
napari.run()
"""


def until(condition):
    end = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.2)


def has_torch(process):
    return any("libtorch" in region.path for region in process.memory_maps())


@linux_only
def test_the_window_drafts_without_torch_and_its_worker_dies_with_it(
    display, tmp_path, photo_model
):
    folder = make_study(save_photos(tmp_path / "photos", 1), model=photo_model)
    window = psutil.Popen([sys.executable, "-m", "segssm", "gui", folder])
    try:
        with Study.open(folder, read_only=True) as study:
            until(lambda: study.case(1).status == "draft" or window.poll() is not None)
        (worker,) = window.children()
        assert has_torch(worker) and not has_torch(window)
        assert not worker.net_connections("inet") + window.net_connections("inet")
    finally:
        window.kill()
        window.wait()
    until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize("way", ["quit", "close"])
def test_closing_napari_saves_the_last_stroke(display, tmp_path, way):
    folder = make_study(save_photos(tmp_path / "photos", 1))
    command = [sys.executable, "-c", PAINT_AND_CLOSE, folder, way]
    ended = subprocess.run(
        command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=300
    )
    assert ended.returncode == 0 and "Traceback" not in ended.stderr, ended.stderr
    with Study.open(folder) as study:
        assert study.masks.load(1)[30, 30] == 1


@linux_only
def test_a_killed_window_loses_nothing_that_it_called_saved(display, tmp_path):
    """benchmarks/workbench.py does this 100 times, and says how much time was lost."""
    for outcome in kill_while_editing(tmp_path, 2):
        assert outcome.saved and not outcome.saved_but_lost


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere.jpg"], "nowhere.jpg: there is no such file"),
        (["--sample", "xray"], "choose from dermoscopy"),
        pytest.param([], "no display", marks=linux_only),
    ],
)
def test_the_command_refuses_in_one_line(arguments, cause):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [sys.executable, "-m", "segssm", "gui", *arguments]
    ended = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ended.returncode == 1 and cause in ended.stderr and len(ended.stderr.splitlines()) == 1
