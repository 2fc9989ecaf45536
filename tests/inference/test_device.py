import shutil
import subprocess
from types import SimpleNamespace

import torch

from segssm.inference.device import unused_gpu_advice


def test_a_card_beside_a_cpu_build_gets_the_install_command(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert unused_gpu_advice() is None
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout="RTX 4060\n"))
    assert "RTX 4060" in unused_gpu_advice() and "pip install" in unused_gpu_advice()
