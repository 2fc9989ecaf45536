"""A whole run: from datasets and a recipe to a run folder with a model in it."""

import json
import platform
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import torch

from segssm.errors import InputError, InputWarning
from segssm.fit.batches import Batches
from segssm.fit.checkpoint import Checkpoint, RunState, read_checkpoint
from segssm.fit.checks import check_datasets, check_source_names, settle_classes, without_inverted
from segssm.fit.corpus import Entry, read_corpus
from segssm.fit.heritage import complete_recipe, inherit_weights, new_card
from segssm.fit.learner import Learner
from segssm.fit.loop import Loop
from segssm.fit.pace import choose_rate
from segssm.fit.partition import Parts, partition, record_of
from segssm.fit.preparation import as_recorded, data_digest, declared_parts, review_parts
from segssm.fit.recipe import Recipe
from segssm.fit.recipe_file import load_recipe, recipe_names, recipe_text
from segssm.fit.reporter import Reporter, Watcher
from segssm.fit.run_folder import RunFolder, Status
from segssm.fit.samples import SampleStore
from segssm.fit.sources import load_source
from segssm.fit.splits import read_split
from segssm.fit.team import Team, join_team
from segssm.inference.card import Lineage
from segssm.inference.model import Model, load_model
from segssm.io import Dataset
from segssm.networks.build import build_network

# The rest of a recipe decides what the model is and what it has seen.
_FREE_ON_RESUME = {
    *("epochs", "minutes", "patience", "batch_size", "min_epoch_steps", "precision"),
    *("optimiser", "schedule", "augmentation"),
}


def train(
    data: Sequence[str | Path],
    out: str | Path,
    *,
    recipe: str | Path | None = None,
    overrides: Sequence[str] = (),
    init: str | Path | None = None,
    resume: bool = False,
    device: str = "auto",
    watcher: Watcher | None = None,
) -> Status:
    """Train on dataset folders or studies, and return the run's last status.

    For example, `train(["clinic"], "run", recipe="finetune", init="dermoscopy",
    overrides=["minutes=10"])` leaves run/model.safetensors.
    """
    folder = RunFolder(out)
    with join_team(device) as team, ExitStack() as stack:
        resuming = team.from_leader(lambda: _claim(folder, stack, resume=resume))
        if not team.leads:
            stack.enter_context(warnings.catch_warnings(action="ignore", category=InputWarning))
        watcher = watcher if watcher and team.leads else Watcher()
        reporter = Reporter(folder if team.leads else None, watcher)
        try:
            reporter.update()
            job = _Job(data, folder, team, reporter, stack)
            loop = job.resume(overrides) if resuming else job.start(recipe, overrides, init)
            if loop.run():
                reporter.update(state="finished", progress=1.0, seconds_left=0.0)
            else:
                reporter.update(state="stopped", seconds_left=None)
        except KeyboardInterrupt:
            reporter.update(state="stopped", seconds_left=None)
        except Exception as error:
            failure = _with_advice(error)
            reporter.update(state="failed", seconds_left=None, error=str(failure) or repr(failure))
            if failure is error:
                raise
            raise failure from error
        return reporter.status


def _claim(folder: RunFolder, stack: ExitStack, *, resume: bool) -> bool:
    """Lock the folder, and say whether there is a run in it to continue."""
    stack.enter_context(folder.hold())
    if resume and folder.checkpoint.exists():
        return True
    if folder.checkpoint.exists():
        raise InputError(f"{folder.path} holds a run: add --resume, or choose another --out")
    # A run that was killed as it began has left only its settings.
    begun = resume and folder.environment.exists()
    for path in [folder.model] if begun else [folder.model, folder.recipe, folder.split]:
        if path.exists():
            raise InputError(f"{path} exists and would be replaced: choose another --out")
    return False


def _with_advice(error: Exception) -> Exception:
    exhausted = isinstance(error, MemoryError | torch.OutOfMemoryError)
    if exhausted or "DefaultCPUAllocator" in str(error):
        return InputError(
            "out of memory; what was saved before is intact. Add --resume with a smaller "
            "--set batch_size, or start a new run with a smaller preprocessing.size"
        )
    return error


@dataclass
class _Job:
    data: Sequence[str | Path]
    folder: RunFolder
    team: Team
    reporter: Reporter
    stack: ExitStack

    def start(
        self, name: str | Path | None, overrides: Sequence[str], init: str | Path | None
    ) -> Loop:
        if name is None:
            raise InputError(f"choose a --recipe: a file, or one of {', '.join(recipe_names())}")
        model = load_model(init, device="cpu") if init else None
        parent = model.card if model else None
        recipe = load_recipe(name, overrides, parent=parent)
        if recipe.needs_parent and not parent:
            raise InputError(f"recipe {name} adapts a model: add --init, or use --recipe general")
        datasets = self._datasets(recipe)
        check_source_names(datasets, recipe, load_recipe(name, parent=parent))
        if reuse := recipe.split.reuse:
            datasets = as_recorded(datasets, read_split(Path(reuse)), Path(reuse), with_test=True)
        store, entries = self._read(datasets, recipe)
        classes = settle_classes(datasets, entries, recipe, parent.classes if parent else {})
        if recipe.data.inverted_masks == "leave_out":
            entries = without_inverted(entries)
        parts = partition(entries, recipe.split, parent.lineage if parent else Lineage())
        seen = parts["train"] + parts["val"]
        recipe = complete_recipe(recipe, classes, seen, store, parent)
        if recipe.optimiser.rate == "auto":
            rate = self.team.from_leader(lambda: choose_rate(recipe, model, parts["train"], store))
            optimiser = recipe.optimiser.model_copy(update={"rate": rate})
            recipe = recipe.model_copy(update={"optimiser": optimiser})
        review_parts(parts, recipe)
        card = new_card(recipe, seen, parent)
        state = RunState(card=card, data_digest=data_digest(parts))
        loop = self._loop(recipe, state, parts, store, model)
        if self.team.leads:
            self._record(recipe)
            self.folder.write(self.folder.split, json.dumps(record_of(parts), indent=1))
        return loop

    def resume(self, overrides: Sequence[str]) -> Loop:
        folder = self.folder

        def recall() -> tuple[Recipe, Checkpoint]:
            before, after = load_recipe(folder.recipe), load_recipe(folder.recipe, overrides)
            for name, value in before:
                if name not in _FREE_ON_RESUME and value != getattr(after, name):
                    raise InputError(f"{name} cannot change when {folder.path} is resumed")
            return after, read_checkpoint(folder.checkpoint)

        recipe, checkpoint = self.team.from_leader(recall)
        record = self.team.from_leader(lambda: read_split(folder.split))
        datasets = as_recorded(self._datasets(recipe), record, folder.split, with_test=False)
        store, entries = self._read(datasets, recipe)
        parts = declared_parts(entries)
        if data_digest(parts) != checkpoint.state.data_digest:
            raise InputError(
                f"the images or masks are not those that {folder.path} began with: give the same "
                f"data in the same order, or start a new run with --init {folder.model}"
            )
        loop = self._loop(recipe, checkpoint.state, parts, store, None)
        loop.learner.restore(checkpoint.tensors)
        self.reporter.say(
            f"Resuming after step {checkpoint.state.step}, with the run's own recipe."
        )
        if self.team.leads:
            self._record(recipe)
        return loop

    def _datasets(self, recipe: Recipe) -> list[Dataset]:
        if recipe.batch_size % self.team.size:
            raise InputError(
                f"batch_size {recipe.batch_size} is the total, "
                f"and must be a multiple of the {self.team.size} processes"
            )
        # One listing for everyone, since a study may gain approvals at any moment.
        datasets = self.team.from_leader(lambda: [load_source(path) for path in self.data])
        check_datasets(datasets)
        return datasets

    def _read(self, datasets: list[Dataset], recipe: Recipe) -> tuple[SampleStore, list[Entry]]:
        def progress(done: int, total: int) -> None:
            self.reporter.update(progress=done / total)
            if self.team.largest(self.folder.stop_request.exists())[0]:
                raise KeyboardInterrupt

        # The system's temporary folder is often memory.
        place = self.folder.path if self.folder.path.is_dir() else None
        store = self.stack.enter_context(
            closing(SampleStore(recipe.preprocessing.kept_size, place))
        )
        return store, read_corpus(datasets, recipe, store, self.team, progress)

    def _loop(
        self, recipe: Recipe, state: RunState, parts: Parts, store: SampleStore, model: Model | None
    ) -> Loop:
        torch.manual_seed(recipe.seed)
        network = build_network(recipe.network, state.card.outputs)
        if model:
            inherit_weights(network, state.card, model)
        team = self.team
        counts = ", ".join(f"{len(cases)} {part}" for part, cases in parts.items() if cases)
        self.reporter.say(f"Training {recipe.network.name} on {team.device}. Cases: {counts}.")
        batches, learner = Batches(store, recipe, team.device), Learner(network, recipe, team)
        return Loop(recipe, state, parts, batches, learner, self.folder, team, self.reporter)

    def _record(self, recipe: Recipe) -> None:
        device, folder = self.team.device, self.folder
        packages = ("napari-segssm", "torch", "numpy", "numba", "pillow", "scipy")
        environment = {
            "python": platform.python_version(),
            "system": platform.platform(),
            **{package: version(package) for package in packages},
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
            "processes": self.team.size,
            "threads": torch.get_num_threads(),
        }
        folder.write(folder.environment, json.dumps(environment, indent=1))
        folder.write(folder.recipe, recipe_text(recipe))
