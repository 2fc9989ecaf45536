"""Choosing where networks run."""

import shutil
import subprocess

import torch

from segssm.errors import InputError


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """A GPU if there is one. Apple's are not used, since the scan has no kernel for them."""
    name = str(name)
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    choices = ["cpu", *(["cuda", *gpus] if gpus else [])]
    if name not in choices:
        raise InputError(f"There is no device {name!r} here: use auto, {', '.join(choices)}.")
    return torch.device(name)


def unused_gpu_advice() -> str | None:
    """What to do if this computer has an NVIDIA card that torch cannot use."""
    tool = shutil.which("nvidia-smi")
    if tool is None or torch.cuda.is_available():
        return None
    try:
        query = [tool, "--query-gpu=name", "--format=csv,noheader"]
        names = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    if not names.strip():
        return None
    card = names.splitlines()[0].strip()
    if torch.version.cuda:
        return (
            f"Your {card} is not being used: PyTorch cannot reach it. Check CUDA_VISIBLE_DEVICES, "
            f"and that the NVIDIA driver supports CUDA {torch.version.cuda}."
        )
    return (
        f"Your {card} is not being used, because this PyTorch is built for the CPU alone. To use "
        "it, run: python -m pip install --force-reinstall torch "
        "--index-url https://download.pytorch.org/whl/cu130"
    )
