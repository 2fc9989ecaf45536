import subprocess
import sys
from pathlib import Path

import pytest


def test_the_gpu_script_runs_through_on_a_cpu():
    pytest.importorskip("mambapy")
    script = Path(__file__).parents[1] / "benchmarks" / "gpu.py"
    options = ["--device=cpu", "--size=32", "--batch=2", "--seconds=0"]
    finished = subprocess.run([sys.executable, script, *options], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert finished.stdout.count(" error ") == 8
    assert finished.stdout.count(" ms ") == 10
