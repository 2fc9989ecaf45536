"""A run as the terminal shows it: a line per epoch, above a progress bar."""

from datetime import timedelta
from typing import Self

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from segssm.cli.console import console
from segssm.fit.reporter import Watcher
from segssm.fit.run_folder import Status


class TerminalWatcher(Watcher):
    def __init__(self) -> None:
        self._bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.fields[left]}"),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("", total=1, left="", visible=False)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def say(self, message: str) -> None:
        console.print(message)

    def show(self, status: Status) -> None:
        left = status.seconds_left
        self._bar.update(
            self._task,
            description="Reading" if status.state == "preparing" else "Training",
            completed=status.progress,
            left="" if left is None else f"{timedelta(seconds=round(left))} left",
            visible=True,
        )
