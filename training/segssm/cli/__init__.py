"""The `segssm` command. Commands import what they need when they run, to keep `--help` quick."""

import atexit
import gc
import io
import sys
import warnings

import typer

from segssm.cli import doctor, drafts, evaluate, gui, improve, models, predict, study, train
from segssm.cli.console import report_error, report_warning
from segssm.errors import InputError, InputWarning

app = typer.Typer(
    help="Segment medical images with H-vmunet and S5Utis, and train them on your own masks.",
    no_args_is_help=True,
    add_completion=False,
    # Rich tracebacks can show local variables, and with them patients' details.
    pretty_exceptions_enable=False,
)
app.command()(gui.gui)
app.command()(predict.predict)
app.command()(train.train)
app.command()(evaluate.evaluate)
study.app.add_typer(drafts.app)
study.app.add_typer(improve.app)
app.add_typer(study.app, name="study")
app.add_typer(models.app, name="models")
app.command()(doctor.doctor)


def main() -> None:
    # Searching torch's objects for cycles, as it loads and at exit, is a quarter of a short run.
    gc.set_threshold(50_000)
    atexit.register(_skip_last_collection)
    # Windows encodes redirected output in a code page, which cannot spell every case's name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    warnings.simplefilter("always", InputWarning)
    warnings.showwarning = lambda message, *_, **__: report_warning(message)
    try:
        app(prog_name="segssm")
    except (InputError, OSError) as error:
        report_error(error)
        sys.exit(1)


def _skip_last_collection() -> None:
    # Triton, which torch's optimisers import, would list pages of its objects as leaked.
    if "triton" not in sys.modules:
        gc.freeze()
