"""Importing the checkpoints that H-vmunet's authors released, with their preprocessing."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import ValidationError

from segssm.errors import InputError
from segssm.inference.card import DataSource, Lineage, ModelCard
from segssm.inference.model import Model
from segssm.inference.preprocessing import Preprocessing
from segssm.networks.hvmunet.checkpoint import convert_state
from segssm.networks.hvmunet.network import HVmunet
from segssm.networks.hvmunet.settings import HVmunetSettings

# Each task's class and input side.
TASKS = {"dermoscopy": ("lesion", 256), "colonoscopy": ("polyp", 256), "ct-spleen": ("spleen", 320)}

# latest.pth holds losses as NumPy scalars, under the module names of NumPy 1 or 2.
_SCALAR = np.float64(0).__reduce__()[0]
_NUMPY_SCALARS: list[Any] = [
    (_SCALAR, "numpy.core.multiarray.scalar"),
    (_SCALAR, "numpy._core.multiarray.scalar"),
    np.dtype,
    *(type(np.dtype(kind)) for kind in ("f4", "f8", "i4", "i8")),
]


def import_checkpoint(
    path: str | PathLike[str],
    *,
    task: str,
    window: tuple[float, float] | None = None,
    slice_axes: str | None = None,
) -> Model:
    """Read an authors' `.pth` file. For "ct-spleen", say how its slices were prepared."""
    path = Path(path)
    if task not in TASKS:
        raise InputError(f"The authors trained no {task!r} model: use {', '.join(TASKS)}.")
    if task == "ct-spleen" and not (window and slice_axes):
        raise InputError(
            "The authors did not publish how they prepared CT, so give the window in HU and the "
            "slices' axes, such as --window -125 275 --slice-axes PL."
        )
    name, side = TASKS[task]
    try:
        preprocessing = Preprocessing.model_validate(
            {"size": (side, side), "scaling": "stretch", "window": window}
            | ({"slice_axes": slice_axes} if slice_axes else {})
        )
    except ValidationError as error:
        raise InputError(f"The window or axes are not valid: {error.errors()[0]['msg']}.") from None
    source = DataSource(
        name="Unknown: an imported checkpoint",
        credit="H-vmunet: Wu, Liu, Liang and Chang, Neurocomputing 2025",
        terms="The authors' weights have no licence. Do not redistribute them.",
    )
    settings = HVmunetSettings()
    card = ModelCard(
        name=f"imported {task}",
        task=task,
        network=settings,
        classes={1: name},
        activation="sigmoid",
        preprocessing=preprocessing,
        data=(source,),
        lineage=Lineage(known=False),
    )
    network = HVmunet(settings, card.outputs)
    try:
        network.load_state_dict(convert_state(_read_state(path)))
    except RuntimeError, IndexError, ValueError:
        raise InputError(f"{path}: these are not the weights of the released H-vmunet.") from None
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise InputError(f"{path}: some of the checkpoint's weights are not finite.")
    return Model(card, network.eval())


def _read_state(path: Path) -> dict[str, torch.Tensor]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    try:
        with torch.serialization.safe_globals(_NUMPY_SCALARS):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # Unpickling arbitrary bytes can raise nearly anything.
        raise InputError(
            f"{path}: this is not a PyTorch checkpoint of plain weights, or it was cut short."
        ) from error
    state = content.get("model_state_dict", content) if isinstance(content, Mapping) else None
    if not isinstance(state, Mapping):
        raise InputError(f"{path}: the checkpoint holds no named weights.")
    return {str(key): value for key, value in state.items() if isinstance(value, torch.Tensor)}
