"""Choosing where networks run."""

import re
import shutil
import subprocess

import torch

from segssm.errors import InputError


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """A GPU if torch can run on it. Apple's are not used, since the scan has no kernel for them."""
    name = str(name)
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() and not _is_too_old() else "cpu"
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    choices = ["cpu", *(["cuda", *gpus] if gpus else [])]
    if name not in choices:
        raise InputError(f"There is no device {name!r} here: use auto, {', '.join(choices)}.")
    return torch.device(name)


def unused_gpu_advice() -> str | None:
    """What to do if this computer has an NVIDIA card that torch cannot use."""
    if torch.cuda.is_available() and _is_too_old():
        return (
            f"Your {torch.cuda.get_device_name()} is not being used: it is older than the cards "
            "that this PyTorch is built for. To use it, install a build for an earlier CUDA, "
            "from https://pytorch.org/get-started/locally/"
        )
    tool = shutil.which("nvidia-smi")
    if tool is None or torch.cuda.is_available():
        return None
    try:
        query = [tool, "--query-gpu=name", "--format=csv,noheader"]
        names = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True).stdout
    except OSError, subprocess.SubprocessError:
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


def _is_too_old() -> bool:
    """Torch calls such a card available, and then fails at its first operation."""
    built_for = re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))
    major, minor = torch.cuda.get_device_capability()
    return 10 * major + minor < min(map(int, built_for), default=0)
