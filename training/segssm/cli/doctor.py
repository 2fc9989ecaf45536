"""`segssm doctor`."""

import platform

from segssm.cli.options import BackendOption, DeviceOption

_PACKAGES = ("napari-segssm", "napari", "torch", "numba", "triton", "mamba-ssm", "PySide6", "PyQt6")


def doctor(device: DeviceOption = "auto", backend: BackendOption = "auto") -> None:
    """Show versions, the device, and which scan backend runs and why."""
    from importlib import metadata

    import torch

    from segssm.inference.device import choose_device, unused_gpu_advice
    from segssm.inference.model_file import starter_names
    from segssm.kernels.backends import backend_for, use_backend

    facts = {"Python": f"{platform.python_version()} on {platform.platform()}"}
    for package in _PACKAGES:
        try:
            facts[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            facts[package] = "not installed"
    target = choose_device(device)
    if target.type == "cuda":
        facts["Device"] = f"{target}: {torch.cuda.get_device_name(target)}"
    else:
        vectors = torch.backends.cpu.get_cpu_capability()
        facts["Device"] = f"cpu: {vectors}, threads: {torch.get_num_threads()}"
    use_backend(backend)
    facts["Scan backend"] = "{} ({})".format(*backend_for(target))
    facts["Starter models"] = ", ".join(starter_names())
    for name, value in facts.items():
        print(f"{name:<16}{value}")
    if advice := unused_gpu_advice():
        print(advice)
