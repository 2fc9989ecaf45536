"""Our networks against nnU-Net's 2D design on a CPU, interleaved in one run.

python benchmarks/networks.py [--size 256] [--no-training] [--mambapy]
"""

import argparse
import platform
import statistics
import subprocess
import sys
import time
from functools import partial
from unittest.mock import patch

import segssm  # Before torch, whose threads it sets up.  # noqa: F401

# isort: split
import torch
import torch.nn.functional as F

from segssm.kernels import gated_scan
from segssm.kernels.scan_reference import scan_with
from segssm.networks.build import build_network
from segssm.networks.hvmunet.settings import HVmunetSettings
from segssm.networks.s5utis.settings import S5UtisSettings

NAMES = ["DynUNet", "H-vmunet", "S5Utis"]


def build(name):
    if name == "DynUNet":
        # MONAI 1.6 decorates another network with this, which torch has removed.
        with patch("torch.jit.interface", lambda kind: kind, create=True):
            from monai.networks.nets import DynUNet

        return DynUNet(2, 3, 2, [3] * 7, [1] + [2] * 6, [2] * 6)
    if name == "H-vmunet":
        return build_network(HVmunetSettings(), 1)
    return build_network(S5UtisSettings(), 2)


def forward(network, size):
    network.eval()
    image = torch.randn(1, 3, size, size)
    return torch.no_grad()(lambda: network(image))


def training_step(network, size):
    network.train()
    optimiser = torch.optim.AdamW(network.parameters(), 1e-4, fused=True)
    images = torch.randn(8, 3, size, size)

    def step():
        logits = network(images)
        F.binary_cross_entropy_with_logits(logits, torch.ones_like(logits)).backward()
        optimiser.step()
        optimiser.zero_grad()

    return step


def on_mambapy(work):
    """The same network, with mambapy's parallel scan solving the recurrence."""
    from mambapy.pscan import pscan

    def recurrence(decay, drive):
        return pscan(decay.flatten(0, 1), drive.flatten(0, 1)).unflatten(0, decay.shape[:2])

    work = patch.object(gated_scan, "selective_scan", partial(scan_with, recurrence))(work)
    return patch.object(gated_scan, "only_predicting", lambda *_: False)(work)


def interleaved(works, rounds):
    """Median seconds of each, after one round of warm-up."""
    seconds = {name: [] for name in works}
    for _ in range(rounds + 1):
        for name, work in works.items():
            start = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(each[1:]) for name, each in seconds.items()}


def report(title, seconds):
    print(title)
    yardstick = next(iter(seconds.values()))
    for name, value in seconds.items():
        print(f"  {name:<22}{value * 1000:8.1f} ms   ratio {value / yardstick:.3f}", flush=True)


def print_peak_memory(name, task, size):
    import resource

    work = {"forward": forward, "training": training_step}[task](build(name), size)
    work(), work()
    unit = 1 if sys.platform == "darwin" else 1024
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--no-training", action="store_true")
    parser.add_argument("--mambapy", action="store_true", help="also time H-vmunet on mambapy")
    parser.add_argument("--memory", action="store_true", help="report peak memory instead")
    parser.add_argument("--peak-of", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    size = options.size
    if options.peak_of:
        return print_peak_memory(*options.peak_of, size)
    print(f"{platform.machine()}, {torch.backends.cpu.get_cpu_capability()}, ", end="")
    print(f"{torch.get_num_threads()} threads, torch {torch.__version__}, {size}×{size}")
    if options.memory:
        for name in options.only:
            for task in ("forward", "training"):
                command = [sys.executable, __file__, f"--size={size}", "--peak-of", name, task]
                peak = subprocess.check_output(command, text=True).strip()
                print(f"  {name:<10}{task:<10}{peak} GB for the whole process")
        return None
    networks = {name: build(name) for name in options.only}
    for name, network in networks.items():
        print(f"  {name}: {sum(each.numel() for each in network.parameters()):,} parameters")
    works = {name: forward(network, size) for name, network in networks.items()}
    report("Forward, batch 1", interleaved(works, rounds=15))
    if options.mambapy:
        pair = {"H-vmunet": works["H-vmunet"], "H-vmunet on mambapy": on_mambapy(works["H-vmunet"])}
        report("Forward, batch 1", interleaved(pair, rounds=5))
    if not options.no_training:
        steps = {name: training_step(network, size) for name, network in networks.items()}
        report("Training step, batch 8", interleaved(steps, rounds=3))
    return None


if __name__ == "__main__":
    main()
