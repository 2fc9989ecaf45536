import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from segssm.kernels.self_check import check

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs Triton")


def test_the_interpreter_agrees_with_the_reference():
    # Triton decides whether to interpret when it is first imported.
    tests = Path(__file__).with_name("triton_interpreted.py")
    finished = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:napari", "-p", "no:pytest-qt", tests],
        env=os.environ | {"TRITON_INTERPRET": "1"},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr


@pytest.mark.parametrize("capability", [80, 90])
def test_every_launch_compiles(capability, monkeypatch):
    """Compiles each kernel for the very arguments that the scan launches it with."""
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    from segssm.kernels import scan_triton
    from segssm.kernels.self_check import example

    binaries = []

    def compile_instead(kernel, *arguments, grid, warmup, **named):
        constants = {name: named.pop(name) for name in kernel.arg_names[len(arguments) :]}
        kinds = ["*fp32" if torch.is_tensor(each) else "i32" for each in arguments]
        signature = dict(zip(kernel.arg_names, kinds + ["constexpr"] * len(constants), strict=True))
        aligned = {(i,): [["tt.divisibility", 16]] for i, kind in enumerate(kinds) if kind != "i32"}
        source = ASTSource(kernel, signature, constants, aligned)
        binaries.append(triton.compile(source, GPUTarget("cuda", capability, 32), named))

    monkeypatch.setattr(triton.JITFunction, "run", compile_instead)
    inputs = [each.requires_grad_() for each in example(1, 8, 8, 512, 16)]
    scan_triton.scan(*inputs).sum().backward()
    names = [binary.name for binary in binaries]
    assert names == ["summarise", "carry", "outputs", "summarise", "carry", "gradients"]
    for binary in binaries:
        assert binary.asm["cubin"]
        assert f".target sm_{capability}" in binary.asm["ptx"]
        assert binary.metadata.shared <= 48 * 1024


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_on_a_gpu():
    from segssm.kernels import scan_triton

    check(scan_triton.scan, torch.device("cuda"))
