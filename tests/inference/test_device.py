import shutil
import subprocess
from types import SimpleNamespace

import pytest
import torch

from segssm.inference.device import choose_device, unused_gpu_advice


def test_a_card_beside_a_cpu_build_gets_the_install_command(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert unused_gpu_advice() is None
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout="RTX 4060\n"))
    assert "RTX 4060" in unused_gpu_advice() and "pip install" in unused_gpu_advice()


@pytest.mark.parametrize(
    ("capability", "device"), [((6, 1), "cpu"), ((7, 5), "cuda"), ((12, 1), "cuda")]
)
def test_a_card_that_torch_has_no_code_for_is_passed_over(monkeypatch, capability, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "sm_120"])
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "card")
    assert choose_device().type == device
    assert ("older" in (unused_gpu_advice() or "")) == (device == "cpu")
