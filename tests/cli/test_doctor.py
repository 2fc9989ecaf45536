import subprocess
import sys

import pytest


def test_doctor_names_the_backend(segssm_cli):
    result = segssm_cli("doctor", "--device", "cpu")
    assert result.status == 0 and "Scan backend    numba" in result.out


def test_an_unknown_device_lists_the_choices(segssm_cli):
    assert "use auto, cpu" in segssm_cli("doctor", "--device", "gpu").err


def test_the_command_line_starts_without_heavy_imports():
    code = "import sys, segssm.cli; print({'torch', 'numpy', 'napari', 'numba'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_command_that_loaded_triton_ends_quietly():
    pytest.importorskip("triton")
    script = "import triton, segssm.cli; segssm.cli.main()"
    ended = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")
