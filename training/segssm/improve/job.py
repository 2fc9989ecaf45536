"""Starting and stopping the process that trains and compares. It outlives whoever starts it."""

import filecmp
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from segssm.errors import InputError
from segssm.fit.recipe_file import recipe_text
from segssm.improve.planning import Options, plan_training
from segssm.improve.rounds import Plan, Round, exclusively, new_round, open_round, resting_round
from segssm.improve.snapshot import trainable_dataset, write_snapshot
from segssm.inference.model_file import ModelName, read_card, resolve_model
from segssm.study import Study

_WINDOWS_FLAGS = ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP", "BELOW_NORMAL_PRIORITY_CLASS")


def improve(study: Study, options: Options | None = None) -> Round:
    """Train on the approved masks as they are now, then compare. Returns once the job runs."""
    options = options or Options()
    with exclusively(study.folder):
        with new_round(study.folder) as round_:
            recipe, parent = plan_training(study, options)
            write_snapshot(round_.snapshot, trainable_dataset(study))
            round_.recipe.write_text(recipe_text(recipe), "utf-8")
            plan = Plan(
                name=recipe.name,
                trains=True,
                parent=parent.path.name if parent else None,
                device=options.device,
            )
            round_.write(plan)
        return _launch(round_, "training")


def bring_in(study: Study, model: ModelName, *, device: str = "auto") -> Round:
    """Make a model from elsewhere the candidate, and compare it with the current one."""
    name = read_card(model).name
    if not _can_judge(study):
        raise InputError(f"{study.folder}: no approved case is held out, so nothing can be judged")
    with exclusively(study.folder):
        with new_round(study.folder) as round_:
            round_.candidate.parent.mkdir()
            shutil.copyfile(resolve_model(model), round_.candidate)
            round_.write(Plan(name=name, trains=False, device=device))
        return _launch(round_, "comparing")


def choose(study: Study, model: ModelName) -> Round | None:
    """Draft with `model`, unless it is new and can be compared first: then it is the candidate."""
    if needs_comparing(study, model):
        return bring_in(study, model)
    study.models.adopt(study.models.add(resolve_model(model)).name)
    return None


def needs_comparing(study: Study, model: ModelName) -> bool:
    """Whether `model` is new to a study that has a current one, and cases to judge both on."""
    file = resolve_model(model)
    known = [each.path for each in study.models.all() if each.path.exists()]
    is_new = not any(filecmp.cmp(file, path, shallow=False) for path in known)
    current = study.models.current
    return is_new and current is not None and current.path.exists() and _can_judge(study)


def resume(study: Study) -> Round:
    """Carry on after a cancel, a crash or a failure, with what is left of the time."""
    with exclusively(study.folder):
        round_ = resting_round(study.folder)
        return _launch(round_, "comparing" if round_.is_trained else "training")


def compare(study: Study) -> Round:
    """Compare the candidate as it is with the current model, on today's held-out cases."""
    with exclusively(study.folder):
        round_ = resting_round(study.folder)
        if not round_.candidate.exists():
            raise InputError(f"{study.folder}: training has not made a model yet; resume it")
        return _launch(round_, "comparing")


def cancel(study: Path) -> bool:
    """Ask the job to save its place and end. Says whether one was running."""
    with exclusively(study):
        round_ = open_round(study)
        if round_ and round_.is_running:
            round_.cancel_request.touch()
            return True
    return False


def _can_judge(study: Study) -> bool:
    return any(each.part == "test" for each in study.approved(settle=False))


def _launch(round_: Round, stage: str) -> Round:
    round_.cancel_request.unlink(missing_ok=True)
    process = subprocess.Popen(
        # -m never re-runs the user's script; -P keeps their folder off the import path.
        [sys.executable, "-P", "-m", "segssm.improve", round_.folder, stage],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Out of reach of Ctrl+C. In a session of its own, Linux would ignore its low priority.
        process_group=None if sys.platform == "win32" else 0,
        creationflags=sum(getattr(subprocess, flag, 0) for flag in _WINDOWS_FLAGS),
    )
    threading.Thread(target=process.wait, daemon=True).start()
    assert process.stdout
    # It speaks once it holds the round's lock, by which others know that it is running.
    with process.stdout as pipe:
        if b"started" not in (line.strip() for line in pipe):
            raise InputError(f"{round_.study}: the job could not start; run `segssm doctor`")
    return round_
