"""`segssm train`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from segssm.cli.console import INTERRUPTED, console
from segssm.cli.options import BackendOption, DeviceOption
from segssm.errors import InputError


def train(
    data: Annotated[list[Path], typer.Argument(help="Dataset folders or studies.")],
    out: Annotated[Path, typer.Option(help="The run folder, for the model and its records.")],
    recipe: Annotated[
        str | None, typer.Option(help="A YAML file, or a name such as general or finetune.")
    ] = None,
    init: Annotated[str | None, typer.Option(help="The model to start from.")] = None,
    epochs: Annotated[int | None, typer.Option(help="Train for this many epochs.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Train for this long instead.")] = None,
    seed: Annotated[int | None, typer.Option(help="For weights, order and augmentation.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a setting, as in loss.dice=0."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run in --out, with its own recipe.")
    ] = False,
    device: DeviceOption = "auto",
    backend: BackendOption = "auto",
) -> None:
    """Train a model, and write it to OUT/model.safetensors."""
    if epochs is not None and minutes is not None:
        raise InputError("give --epochs or --minutes, not both")
    overrides = list(settings or [])
    overrides += [] if epochs is None else [f"epochs={epochs}", "minutes=null"]
    overrides += [] if minutes is None else [f"minutes={minutes}"]
    overrides += [] if seed is None else [f"seed={seed}"]

    from segssm.cli.train_watcher import TerminalWatcher
    from segssm.fit import training
    from segssm.kernels.backends import use_backend

    use_backend(backend)
    with TerminalWatcher() as watcher:
        status = training.train(
            data,
            out,
            recipe=recipe,
            overrides=overrides,
            init=init,
            resume=resume,
            device=device,
            watcher=watcher,
        )
    stopped = status.state == "stopped"
    if os.environ.get("RANK", "0") == "0":
        score = "" if status.dice is None else f" Its validation Dice is {status.dice:.4f}."
        finished = f"The model is {out / 'model.safetensors'}.{score}"
        console.print("Stopped. Add --resume to continue." if stopped else finished)
    if stopped:
        raise typer.Exit(INTERRUPTED)
