import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from segssm.inference.model_file import starter_names

ROOT = Path(__file__).parents[1]


def assert_valid_plugin(folder, **environment):
    command = [sys.executable, "-m", "npe2", "validate", "--imports", "napari-segssm"]
    result = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    # npe2 exits with 0 for an invalid manifest too.
    assert "valid!" in result.stdout and "Invalid" not in result.stdout, (
        result.stdout + result.stderr
    )


@pytest.fixture(scope="module")
def unpacked_wheel(tmp_path_factory):
    """The wheel that is built from the source archive, unpacked as an installer would."""
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(command, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_install_is_a_valid_plugin(tmp_path):
    assert_valid_plugin(tmp_path)


def test_the_wheel_is_a_valid_plugin(unpacked_wheel):
    assert (unpacked_wheel / "napari_segssm" / "napari.yaml").is_file()
    assert_valid_plugin(unpacked_wheel, PYTHONPATH=str(unpacked_wheel))


def test_the_wheel_holds_two_packages_with_their_data(unpacked_wheel):
    packages = {path.name for path in unpacked_wheel.iterdir() if path.suffix != ".dist-info"}
    assert packages == {"napari_segssm", "segssm"}
    assert (unpacked_wheel / "segssm" / "fit" / "recipes" / "finetune.yaml").is_file()
    starters = list((unpacked_wheel / "segssm" / "starters").glob("*.safetensors"))
    assert sorted(path.stem for path in starters) == starter_names() != []
    assert all(path.stat().st_size <= 10e6 for path in starters)
