"""The training loop: steps, validation, and saving at the right moments."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from segssm.errors import InputError
from segssm.fit.batches import Batches, epoch_order
from segssm.fit.checkpoint import Checkpoint, RunState, write_checkpoint
from segssm.fit.learner import Learner
from segssm.fit.losses import boundary_inputs
from segssm.fit.partition import Parts
from segssm.fit.recipe import Recipe
from segssm.fit.reporter import Reporter
from segssm.fit.run_folder import Record, RunFolder
from segssm.fit.schedule import learning_rate
from segssm.fit.team import Team
from segssm.fit.validation import validate
from segssm.inference.model import Model

SECONDS_BETWEEN_CHECKPOINTS = 60
# Reading a loss makes the host wait for the GPU, so they are read in bunches.
_STEPS_BETWEEN_LOSS_CHECKS = 10


@dataclass
class Loop:
    recipe: Recipe
    state: RunState
    parts: Parts
    batches: Batches
    learner: Learner
    folder: RunFolder
    team: Team
    reporter: Reporter
    _unread_losses: list[Tensor] = field(default_factory=list)
    _saved_at: float = 0
    _saved_place: tuple[int, int] | None = None
    _clock: float | None = None

    def run(self) -> bool:
        """Train to the end and return True, or until asked to stop and return False."""
        state = self.state
        self._order = epoch_order(self.parts["train"], self.recipe, state.epoch)
        self.save()
        self._report()
        with _stop_requests() as stop:
            while state.place or not self._is_done():
                if self._epoch_is_over():
                    self._end_epoch()
                    continue
                self._step()
                stopping = self._tick(stop.is_set() or self.folder.stop_request.exists())
                self._report()
                if stopping or state.seconds - self._saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                    self.save()
                if stopping:
                    return False
            self.save()
        return True

    def save(self) -> None:
        self._check_losses()
        if self._saved_place == (self.state.epoch, self.state.step):
            return
        self._saved_at, self._saved_place = self.state.seconds, (self.state.epoch, self.state.step)
        if self.team.leads:
            write_checkpoint(self.folder.checkpoint, Checkpoint(self.state, self.learner.tensors()))
            self.folder.write_metrics(self.state.records)

    @property
    def _progress(self) -> float:
        if self.recipe.minutes:
            return min(self.state.seconds / (60 * self.recipe.minutes), 1)
        return min((self.state.epoch + self.state.place / len(self._order)) / self.recipe.epochs, 1)

    def _epoch_is_over(self) -> bool:
        return self._progress >= 1 or self.state.place + self.recipe.batch_size > len(self._order)

    def _is_done(self) -> bool:
        best, patience = self.state.best, self.recipe.patience
        stalled = best and patience and self.state.epoch - best["epoch"] >= patience
        return self._progress >= 1 or bool(stalled)

    def _step(self) -> None:
        state, recipe = self.state, self.recipe
        share = recipe.batch_size // self.team.size
        place = state.place + self.team.rank * share
        # For drop path and noise, which draw on the device.
        seed = np.random.SeedSequence([recipe.seed, state.step, self.team.rank])
        torch.manual_seed(int(seed.generate_state(1)[0]))
        images, targets = self.batches.augmented(
            self._order[place : place + share], state.epoch, place
        )
        boundary = boundary_inputs(targets, state.epoch) if recipe.loss.boundary else None
        rate = learning_rate(recipe, self._progress, state.epoch)
        self._unread_losses.append(self.learner.step(images, targets, boundary, rate, state.step))
        state.step += 1
        state.place += recipe.batch_size
        if len(self._unread_losses) >= _STEPS_BETWEEN_LOSS_CHECKS:
            self._check_losses(weights=False)

    def _tick(self, stopping: bool = False) -> bool:
        """Advance the team's one clock. It starts after the first step, which compiles kernels."""
        now = time.monotonic()
        passed, anyone = self.team.largest(now - (self._clock or now), stopping)
        self.state.seconds += passed
        self._clock = now
        return bool(anyone)

    def _check_losses(self, *, weights: bool = True, validation: float = 0) -> None:
        if self._unread_losses:
            self.state.losses += torch.stack(self._unread_losses).tolist()
            self._unread_losses.clear()
        finite = math.isfinite(sum(self.state.losses) + validation)
        if not finite or (weights and not self.learner.is_finite()):
            raise InputError(
                f"the loss stopped being finite by step {self.state.step}; what was saved before "
                "is intact. Add --resume with a lower --set optimiser.rate, "
                "--set optimiser.clip=1 or --set precision=float32"
            )

    def _end_epoch(self) -> None:
        state, recipe = self.state, self.recipe
        self._check_losses()
        scores = None
        if cases := self.parts["val"]:
            network, beat = self.learner.result, self.reporter.update
            scores = validate(network, cases, self.batches, recipe, self.team, beat)
            self._check_losses(weights=False, validation=scores.loss)
        self._tick()
        record = {
            "epoch": state.epoch + 1,
            "step": state.step,
            "seconds": round(state.seconds, 2),
            "progress": self._progress,
            "rate": learning_rate(recipe, self._progress, state.epoch),
            "train_loss": sum(state.losses) / len(state.losses),
            "val_loss": scores.loss if scores else None,
            "val_dice": scores.dice if scores else None,
            "val_cases": scores.cases if scores else 0,
        }
        state.records.append(record)
        state.epoch, state.place, state.losses = state.epoch + 1, 0, []
        self._order = epoch_order(self.parts["train"], recipe, state.epoch)
        if kept := self._beats_best(record):
            state.best = record
            self._save_model(record)
            self.save()
        elif self.team.leads:
            self.folder.write_metrics(state.records)
        self.reporter.say(_describe(record, kept=kept))
        self._report()

    def _beats_best(self, record: Record) -> bool:
        best = self.state.best
        if best is None or record["val_dice"] is None or self.recipe.keep == "last":
            return True
        if self.recipe.keep == "best_dice" and record["val_dice"] != best["val_dice"]:
            return record["val_dice"] > best["val_dice"]
        return record["val_loss"] < best["val_loss"]

    def _save_model(self, record: Record) -> None:
        if not self.team.leads:
            return
        name = f"validation Dice ({record['val_cases']} cases, at the network's size)"
        scores = {name: round(record["val_dice"], 4)} if record["val_cases"] else {}
        card = self.state.card.model_copy(update={"scores": scores})
        Model(card, self.learner.result).save(self.folder.model)

    def _report(self) -> None:
        state, progress = self.state, self._progress
        left = state.seconds * (1 - progress) / progress if state.seconds and progress else None
        self.reporter.update(
            state="training",
            progress=progress,
            seconds_left=60 * self.recipe.minutes * (1 - progress) if self.recipe.minutes else left,
            epoch=state.epoch,
            dice=state.best["val_dice"] if state.best else None,
        )


def _describe(record: Record, *, kept: bool) -> str:
    line = f"Epoch {record['epoch']} ({record['progress']:.0%}): loss {record['train_loss']:.4f}"
    if record["val_cases"]:
        line += f", validation loss {record['val_loss']:.4f}, Dice {record['val_dice']:.4f}"
    return line + (", kept" if kept else "")


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl+C and a scheduler's SIGTERM wait for the step to end, so that it can be saved."""
    stop = threading.Event()
    on_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if on_main else []
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
