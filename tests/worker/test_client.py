import subprocess
import sys
from contextlib import closing

import numpy as np
import psutil
import pytest

from segssm import InputError, load_model
from segssm.inference.device import unused_gpu_advice
from segssm.io import Image
from segssm.worker.client import CancelledError, Worker, WorkerError
from tests.models import save_tiny_model

RANDOM = np.random.default_rng(0)
PHOTO = Image(RANDOM.integers(0, 255, (50, 70, 3), np.uint8))
# Flipped, as a reoriented file's voxels are, and long enough to take several batches.
SCAN = Image(RANDOM.integers(-200, 300, (70, 20, 30), np.int16)[:, ::-1], affine=np.eye(4))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tiny.safetensors"
    return str(save_tiny_model(path, {1: "spleen", 6: "liver"}, (-125, 275)))


@pytest.fixture(scope="module")
def worker():
    with closing(Worker()) as worker:
        yield worker


@pytest.mark.parametrize(("image", "slices"), [(PHOTO, None), (SCAN, [3])], ids=["photo", "slice"])
def test_it_predicts_as_the_model_does(worker, model, image, slices):
    draft = worker.predict(model, image, slices=slices)
    expected = load_model(model).predict(image, slices=slices)
    assert (draft.labels, draft.shape) == ((1, 6), image.shape)
    assert np.allclose(draft.probabilities, expected.probabilities, atol=1e-4)


def test_cancelling_and_failing_leave_it_warm(worker, model, tmp_path):
    worker.predict(model, PHOTO)
    pid = worker.pid
    with pytest.raises(CancelledError):
        worker.predict(model, SCAN, progress=lambda done, total: False)
    with pytest.raises(InputError, match=r"gone\.safetensors"):
        worker.predict(str(tmp_path / "gone.safetensors"), PHOTO)
    with pytest.raises(WorkerError, match=r"^The model failed: TypeError[^\n]*$"):
        worker.call("predict")
    assert worker.predict(model, PHOTO).mask.shape == PHOTO.shape and worker.pid == pid


def test_killed_in_the_middle_it_starts_again_but_only_once(worker, model):
    def killing(times):
        def progress(done, total):
            if done < total and len(killed) < times:
                killed.append(worker.pid)
                psutil.Process(worker.pid).kill()
            return True

        killed = []
        return progress

    assert worker.predict(model, SCAN, progress=killing(1)).mask.any()
    with pytest.raises(WorkerError, match="stopped unexpectedly"):
        worker.predict(model, SCAN, progress=killing(2))


def test_it_reruns_no_script_imports_nothing_from_the_folder_and_prints_nothing(model, tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('shadowed')")
    (tmp_path / "script.py").write_text(
        "import sys, numpy, segssm\n"
        "from segssm.worker.client import Worker\n"
        "print('ran')\n"
        f"Worker().predict({model!r}, segssm.Image(numpy.zeros((8, 8, 3), 'u1')))\n"
    )
    # The output pipes only close once the worker has followed its parent out.
    ended = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, timeout=300
    )
    assert (ended.returncode, ended.stdout.split(), ended.stderr) == (0, [b"ran"], b"")


def test_the_worker_answers_whether_a_gpu_lies_idle(worker):
    assert worker.call("gpu") == {"advice": unused_gpu_advice()}
