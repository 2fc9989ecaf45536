"""Messages and progress bars. They go to standard error, which leaves the output for results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

# What a shell reports for a command that Ctrl+C ended.
INTERRUPTED = 130
# File names may hold brackets and colons, which must not be read as markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def report_error(error: Exception | str) -> None:
    console.print(f"Error: {error}", style="red")


def report_warning(warning: Exception | str) -> None:
    console.print(f"Warning: {warning}", style="yellow")


def fail_on(problems: list[str]) -> None:
    for problem in problems:
        report_error(problem)
    if problems:
        raise typer.Exit(1)


@contextmanager
def showing_progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """A bar, and the function that is told the work done and its total."""
    with progress_bar() as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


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
