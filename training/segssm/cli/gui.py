"""`segssm gui`. The window is a process of its own, since the engine never imports Qt."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from segssm.errors import InputError

_QT_BINDINGS = ("PySide6", "PyQt6", "PyQt5")
_SAMPLES = ("dermoscopy", "colonoscopy", "ct", "tongue")


def gui(
    path: Annotated[
        Path | None, typer.Argument(help="An image, a folder of images, or a study.")
    ] = None,
    sample: Annotated[
        str | None,
        typer.Option(help="Segment a synthetic image: dermoscopy, colonoscopy, ct or tongue."),
    ] = None,
) -> None:
    """Open the annotation window."""
    if sample not in (None, *_SAMPLES):
        raise InputError(f"--sample {sample}: choose from {', '.join(_SAMPLES)}")
    if path and sample:
        raise InputError("Give either a path or --sample")
    if path and not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    if not any(find_spec(binding) for binding in _QT_BINDINGS):
        raise InputError("The window needs Qt. Install it with: pip install PySide6")
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise InputError("There is no display to open the window on, since DISPLAY is not set")
    arguments = [str(path.absolute())] if path else ["--sample", sample] if sample else []
    command = [sys.executable, "-P", "-m", "napari_segssm", *arguments]
    if sys.platform == "win32":
        raise typer.Exit(subprocess.call(command))
    # Becoming the window means that whatever ends this command also ends the window.
    os.execv(sys.executable, command)
