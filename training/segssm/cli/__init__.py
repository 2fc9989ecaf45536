"""The `segssm` command. Commands import what they need when they run, to keep `--help` quick."""

import sys

import typer

from segssm.cli.console import report_error
from segssm.errors import InputError

app = typer.Typer(
    help="Segment medical images with H-vmunet and S5Utis, and train them on your own masks.",
    no_args_is_help=True,
    add_completion=False,
    # Rich tracebacks can show local variables, and with them patients' details.
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app(prog_name="segssm")
    except (InputError, OSError) as error:
        report_error(error)
        sys.exit(1)
