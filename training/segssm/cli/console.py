"""Messages and progress bars. They go to standard error, which leaves the output for results."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

# File names may hold brackets and colons, which must not be read as markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def report_error(error: Exception | str) -> None:
    console.print(f"Error: {error}", style="red")


def report_warning(warning: Exception | str) -> None:
    console.print(f"Warning: {warning}", style="yellow")


def progress_bar() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
