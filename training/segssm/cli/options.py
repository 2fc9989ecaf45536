"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DeviceOption = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
BackendOption = Annotated[
    str, typer.Option(help="The selective scan: auto, numba, triton, mamba or torch.")
]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
FlipsOption = Annotated[
    bool | None,
    typer.Option(help="Average over mirror images. By default, as the model's card says."),
]
