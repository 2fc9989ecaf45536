"""Where the open round stands, for the window and the command line alike."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from segssm.fit.run_folder import Record
from segssm.improve.rounds import Round, open_round

# "interrupted" is a job that was killed. "done" is a trained candidate, compared or not.
State = Literal["training", "comparing", "cancelled", "interrupted", "failed", "done"]


@dataclass(frozen=True)
class Standing:
    round: Round
    state: State
    # Of what is running, or else of training.
    progress: float
    # None until training has begun.
    seconds_left: float | None
    # Whether someone asked the latest job to stop.
    was_cancelled: bool
    is_trained: bool
    has_candidate: bool
    error: str | None
    pid: int | None
    # One for each epoch, as in a run's metrics.jsonl.
    records: list[Record]

    @classmethod
    def read(cls, study: Path) -> Standing | None:
        """None unless a round is open. This reads a few small files, and never the database."""
        if (round_ := open_round(study)) is None:
            return None
        # In this order, a job that starts or ends meanwhile is never taken for one that was killed.
        running = round_.is_starting or round_.is_running
        activity, status = round_.read_activity(), round_.run.read_status()
        trained, cancelled = round_.is_trained, round_.cancel_request.exists()
        state: State
        if activity and activity.stage != "ended":
            running = running or round_.is_running
            state = activity.stage if running else "interrupted"
        elif running:
            # It has yet to say its first word, or has just said its last.
            state = "comparing" if trained else "training"
        elif activity is None:
            state = "interrupted"
        elif activity.error:
            state = "failed"
        else:
            state = "done" if trained else "cancelled"
        records = round_.run.read_metrics()
        live = status if status and status.state == "training" else None
        progress = live.progress if live else records[-1]["progress"] if records else 0
        return cls(
            round=round_,
            state=state,
            progress=activity.progress if activity and state == "comparing" else progress,
            seconds_left=live.seconds_left if live else None,
            was_cancelled=cancelled,
            is_trained=trained,
            has_candidate=round_.candidate.exists(),
            error=activity.error if activity else None,
            pid=activity.pid if activity and running else None,
            records=records,
        )

    @property
    def is_running(self) -> bool:
        return self.state in ("training", "comparing")

    def describe(self) -> str:
        if self.is_running and self.was_cancelled:
            return "Stopping…"
        if self.state == "training":
            left = self.seconds_left
            return "Getting ready to train…" if left is None else f"Training: {_time(left)} left."
        return {
            "comparing": "Comparing the models on the held-out cases…",
            "cancelled": "Training is stopped, and can be resumed.",
            "interrupted": (
                "The job ended unexpectedly, as when the computer shuts down or runs out of "
                "memory. It can be resumed."
            ),
            "failed": f"The job failed: {self.error}",
            "done": "A new model is waiting for your decision.",
        }[self.state]


def _time(seconds: float) -> str:
    if seconds < 55:
        return "less than a minute"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"about {hours} h {minutes} min" if hours else f"about {minutes} min"
