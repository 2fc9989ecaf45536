"""Checks the GPU path, then times it. It exits non-zero if a check fails or anything is left out.

python benchmarks/gpu.py [--device cuda] [--size 256] [--batch 8]
"""

import argparse
import copy
import statistics
import sys
import time
from contextlib import contextmanager, nullcontext
from functools import partial

import torch
from networks import build, on_mambapy

from segssm.errors import InputError
from segssm.fit.learner import Learner
from segssm.fit.recipe import Recipe
from segssm.fit.team import Team
from segssm.inference.graphs import WARM_UP_CALLS, Graphs
from segssm.kernels import backends, self_check
from segssm.networks.hvmunet.ss2d import SS2D

OURS = ("H-vmunet", "S5Utis")
# Nothing starts after this, which leaves the last item a minute of the eight.
DEADLINE_SECONDS = 420


class Run:
    def __init__(self, options):
        self.options, self.device = options, torch.device(options.device)
        self.problems, self._start = [], time.monotonic()

    def attempt(self, title, work):
        """Print what `work` returns. One failure must not cost the rest of the report."""
        try:
            if time.monotonic() - self._start > DEADLINE_SECONDS:
                raise TimeoutError("out of time")
            outcome = work()
        except Exception as error:
            self.problems.append(title)
            outcome = f"FAILED: {type(error).__name__}: {error}"
        print(f"  {title:<52}{outcome}", flush=True)

    def batch(self, count):
        images = torch.randn(count, 3, self.options.size, self.options.size, device=self.device)
        return images, (images[:, :1] > 0).float()

    def learner(self, network, precision, *, graphs):
        learner = Learner(copy.deepcopy(network), Recipe(precision=precision), Team(self.device))
        learner.graphs.enabled = graphs
        return learner

    def require_recording(self, graphs):
        if self.device.type == "cuda" and not graphs.recordings:
            raise RuntimeError("no CUDA graph was recorded")

    def seconds(self, work):
        """The median time of a call, from its launch until the device is idle."""
        wait = torch.cuda.synchronize if self.device.type == "cuda" else lambda _: None
        times = []
        for _ in range(WARM_UP_CALLS + 2 if self.device.type == "cuda" else 0):
            work()
        while not times or sum(times) < self.options.seconds:
            wait(self.device)
            start = time.perf_counter()
            work()
            wait(self.device)
            times.append(time.perf_counter() - start)
        return statistics.median(times)


@contextmanager
def using(backend):
    backends.use_backend(backend)
    try:
        yield
    finally:
        backends.use_backend("auto")


def working_backends(device):
    found = []
    for name in ("numba", "triton", "mamba", "torch"):
        try:
            with using(name):
                found.append(backends.backend_for(device)[0])
        except InputError as error:
            print(f"  {error}")
    return found


def lively(name):
    """A network whose residual branches matter, as they do after training."""
    network = build(name)
    for key, parameter in network.named_parameters():
        if key.endswith("_scale"):
            torch.nn.init.constant_(parameter, 0.1)
    return network


def within(error, limit):
    if not error <= limit:
        raise ArithmeticError(f"error {error:.1e} is above {limit:.0e}")
    return f"error {error:.1e}"


def distance(found, wanted):
    return float((found.cpu() - wanted.cpu()).norm() / wanted.norm().cpu())


@torch.no_grad()
def scan_sizes(network, size):
    """The widest scan at each resolution."""
    sizes = {}

    def note(module, inputs):
        _, rank, channels = module.step_weight.shape
        side = inputs[0].shape[1]
        sizes[side] = max(sizes.get(side, ()), (1, side, side, channels, rank))

    network = copy.deepcopy(network).eval()
    for module in network.modules():
        if isinstance(module, SS2D):
            module.register_forward_pre_hook(note)
    network(torch.randn(1, 3, size, size))
    return list(sizes.values())


def check_scan(run, backend, sizes):
    with using(backend):
        scan = backends.scan_for(run.device)
    found = [self_check.disagreement(scan, self_check.example(*s), run.device) for s in sizes]
    errors = torch.tensor([error for each in found for error in each.values()])
    return within(float(errors.max()), self_check.TOLERANCE)


@torch.no_grad()
def check_prediction(run, network):
    on_cpu, graphs = copy.deepcopy(network).eval(), Graphs()
    on_device = copy.deepcopy(on_cpu).to(run.device)
    for _ in range(WARM_UP_CALLS + 1):
        graphs.run(on_device, run.batch(1)[0], watch=on_device)
    run.require_recording(graphs)
    # A replay has to see new weights as well as a new image.
    torch._foreach_mul_(list(on_cpu.parameters()), 0.9)
    on_device.load_state_dict(on_cpu.state_dict())
    image, _ = run.batch(1)
    logits = graphs.run(on_device, image, watch=on_device)
    # PyTorch convolves in TF32 where the card has it, which keeps about three digits.
    return within(distance(logits, on_cpu(image.cpu())), 1e-2)


def check_training(run, network, precision, limit):
    """A replayed step's gradient against an eager float32 one, with the same random draws."""
    replayed = run.learner(network, precision, graphs=True)
    eager = run.learner(network, "float32", graphs=False)
    for _ in range(WARM_UP_CALLS + 1 if run.device.type == "cuda" else 0):
        replayed.step(*run.batch(2), None, 0.0, 0)
    run.require_recording(replayed.graphs)
    batch, gradients = run.batch(2), []
    for learner in (replayed, eager):
        torch.manual_seed(1)
        learner.step(*batch, None, 0.0, 0)
        gradients.append(torch.cat([each.grad.flatten() for each in learner.network.parameters()]))
    return within(distance(*gradients), limit)


def forward_work(run, network, graphs):
    network, (image, _) = copy.deepcopy(network).to(run.device).eval(), run.batch(1)
    recorder = Graphs()
    recorder.enabled = graphs
    return torch.no_grad()(lambda: recorder.run(network, image, watch=network)), recorder


def training_work(run, network, graphs):
    # Yardsticks run as published: eagerly, in float32.
    learner = run.learner(network, "auto" if graphs else "float32", graphs=graphs)
    return partial(learner.step, *run.batch(run.options.batch), None, 1e-4, 0), learner.graphs


def time_all(run, make_work, networks, working):
    """Prints each time, and how many times as fast as the first line it is."""
    rival = "mamba" if "mamba" in working else "mambapy"
    rows = [("H-vmunet", rival, False), ("H-vmunet", working[0], False)]
    rows += [("H-vmunet", working[0], True), ("S5Utis", None, False), ("S5Utis", None, True)]
    rows += [("DynUNet", None, False)] if "DynUNet" in networks else []
    seconds = {}

    def measure(name, backend, graphs):
        work, recorder = make_work(run, networks[name], graphs)
        with using(backend) if backend in working else nullcontext():
            taken = run.seconds(on_mambapy(work) if backend == "mambapy" else work)
        if graphs:
            run.require_recording(recorder)
        seconds[name, backend, graphs] = taken
        gain = f"   {seconds[rows[0]] / taken:.2f}×" if rows[0] in seconds else ""
        return f"{taken * 1000:8.2f} ms{gain}"

    for name, backend, graphs in rows:
        title = f"{name}{f' on {backend}' if backend else ''}, {'default' if graphs else 'eager'}"
        run.attempt(title, partial(measure, name, backend, graphs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu only tries out this script")
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=2, help="how long each timing lasts")
    run = Run(parser.parse_args())
    on_gpu = run.device.type == "cuda"
    if on_gpu and not torch.cuda.is_available():
        sys.exit("PyTorch finds no NVIDIA GPU.")
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name(run.device) if on_gpu else 'CPU'}, ", end="")
    print(f"torch {torch.__version__}, {run.options.size}×{run.options.size}\nBackends")
    working = working_backends(run.device)
    print(f"  Working: {', '.join(working)}")
    if on_gpu and "triton" not in working:
        run.problems.append("the Triton backend")
    networks = {name: lively(name) for name in OURS}
    # Its seven levels need 128 pixels.
    if run.options.size >= 128:
        networks["DynUNet"] = build("DynUNet")

    print("Checks")
    sizes = scan_sizes(networks["H-vmunet"], run.options.size)
    for backend in working:
        run.attempt(
            f"{backend} scan against the reference", partial(check_scan, run, backend, sizes)
        )
    for name in OURS:
        run.attempt(
            f"{name} logits against the CPU", partial(check_prediction, run, networks[name])
        )
        for precision, limit in [("float32", 1e-2), ("bfloat16", 0.3)]:
            work = partial(check_training, run, networks[name], precision, limit)
            run.attempt(f"{name} {precision} gradient against eager float32", work)

    print("Forward, batch 1")
    time_all(run, forward_work, networks, working)
    print(f"Training step, batch {run.options.batch}")
    time_all(run, training_work, networks, working)
    if run.problems:
        sys.exit(f"Failed: {'; '.join(run.problems)}")


if __name__ == "__main__":
    main()
