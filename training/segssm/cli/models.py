"""`segssm models`."""

from pathlib import Path
from typing import Annotated

import typer

from segssm.cli.console import console
from segssm.cli.options import OverwriteOption
from segssm.errors import InputError

app = typer.Typer(help="List, inspect, import and compress models.", no_args_is_help=True)

ModelArgument = Annotated[str, typer.Argument(help="A model file, or a starter model's name.")]
OutOption = Annotated[Path, typer.Option(help="The .safetensors file to write.")]


@app.command("list")
def list_models() -> None:
    """List the starter models."""
    from segssm.inference.model_file import read_card, starter_names

    for name in starter_names():
        card = read_card(name)
        print(f"{name:<14}{card.network.name:<10}{', '.join(card.classes.values())}")


@app.command()
def show(
    model: ModelArgument,
    json: Annotated[bool, typer.Option("--json", help="Print the whole card as JSON.")] = False,
) -> None:
    """Show a model's card: its classes, data, terms, scores and known failures."""
    from segssm.inference.model_file import read_card

    card = read_card(model)
    print(card.model_dump_json(indent=2) if json else card.describe())


@app.command("import")
def import_model(
    checkpoint: Annotated[Path, typer.Argument(help="An H-vmunet authors' .pth file.")],
    task: Annotated[str, typer.Option(help="dermoscopy, colonoscopy or ct-spleen.")],
    out: OutOption,
    window: Annotated[
        tuple[float, float] | None, typer.Option(help="For CT: the lowest and highest HU.")
    ] = None,
    slice_axes: Annotated[
        str | None, typer.Option(help="For CT: where rows and columns run, such as PL or RA.")
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Convert one of the H-vmunet authors' checkpoints to a model file."""
    _check_target(out, checkpoint, overwrite)
    from segssm.inference.authors import import_checkpoint

    import_checkpoint(checkpoint, task=task, window=window, slice_axes=slice_axes).save(out)
    console.print(f"Wrote {out}.")


@app.command()
def compress(model: ModelArgument, out: OutOption, overwrite: OverwriteOption = False) -> None:
    """Store a model's large matrices in 8 bits, at about a quarter of the size."""
    from segssm.inference.model_file import resolve_model

    _check_target(out, resolve_model(model), overwrite)
    from segssm.inference.model import load_model

    load_model(model, device="cpu").save(out, compress=True)
    console.print(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB).")


def _check_target(out: Path, source: Path, overwrite: bool) -> None:
    if out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"{out}: this is the input. Choose another name for the result.")
    if out.exists() and not overwrite:
        raise InputError(f"{out}: the file exists. Use --overwrite to replace it.")
