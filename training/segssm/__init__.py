"""Medical image segmentation with H-vmunet and S5Utis.

Exports load on first use, so that the window and `segssm --help` never pay for torch.
"""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from segssm.errors import InputError

if TYPE_CHECKING:
    from segssm.inference.assist.session import Assist, load_assist
    from segssm.inference.draft import Draft
    from segssm.inference.model import Model, load_model
    from segssm.io import Image, read_image, read_mask, write_mask

# GNU OpenMP's idle threads spin for milliseconds. Beside any other busy program, each of a
# network's hundreds of steps then waits for a thread that has lost its core. Torch reads this once,
# as it loads.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")
# Torch bundles libomp, and Numba would load the environment's: two copies abort the process.
if sys.platform == "darwin":
    os.environ.setdefault("NUMBA_THREADING_LAYER", "workqueue")

__all__ = [
    "Assist",
    "Draft",
    "Image",
    "InputError",
    "Model",
    "load_assist",
    "load_model",
    "read_image",
    "read_mask",
    "write_mask",
]

_HOMES = {
    "Assist": "inference.assist.session",
    "Draft": "inference.draft",
    "Image": "io",
    "Model": "inference.model",
    "load_assist": "inference.assist.session",
    "load_model": "inference.model",
    "read_image": "io",
    "read_mask": "io",
    "write_mask": "io",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'segssm' has no attribute {name!r}")
    return getattr(import_module(f"segssm.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
