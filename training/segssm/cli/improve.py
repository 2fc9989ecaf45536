"""The commands of `segssm study` that train a candidate, compare it and adopt it."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from segssm.cli.console import INTERRUPTED, console, progress_bar, report_warning, showing_progress
from segssm.cli.drafts import RefreshOption, draft_cases
from segssm.cli.options import DeviceOption, JsonOption, StudyArgument
from segssm.errors import InputError

if TYPE_CHECKING:
    from segssm.improve.comparison import Comparison
    from segssm.study import Study

app = typer.Typer()

RecipeOption = Annotated[
    str | None, typer.Option(help="A recipe's name or file, instead of the one for this study.")
]
NetworkOption = Annotated[
    str | None,
    typer.Option(help="hvmunet or s5utis: train it from scratch, not from the current model."),
]
SettingsOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting, as in loss.dice=0."),
]
_CASES_SHOWN = 5


@app.command()
def improve(
    folder: StudyArgument,
    minutes: Annotated[float, typer.Option(help="How long to train.")] = 10,
    recipe: RecipeOption = None,
    network: NetworkOption = None,
    settings: SettingsOption = None,
    device: DeviceOption = "auto",
    resume: Annotated[
        bool, typer.Option("--resume", help="Carry on with the job that stopped, as it was set.")
    ] = False,
    detach: Annotated[
        bool, typer.Option("--detach", help="Return at once, and leave the job running.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Train a candidate on the approved masks, and compare it with the current model."""
    from segssm.improve import job
    from segssm.improve.planning import Options
    from segssm.study import Study

    options = Options(
        minutes=minutes,
        recipe=recipe,
        network=network,
        device=device,
        settings=(*(settings or ()),),
    )
    with Study.open(folder, read_only=True) as study:
        started = job.resume(study) if resume else job.improve(study, options)
        console.print(f"Working on {started.plan.name}, in {started.folder}")
        if not detach:
            _follow(study)
            _show(_up_to_date(study), as_json=as_json)


@app.command()
def cancel(folder: StudyArgument) -> None:
    """Stop the running job. `improve --resume` carries on from there."""
    from segssm.improve import job
    from segssm.study import Study

    with Study.open(folder, read_only=True) as study:
        if not job.cancel(study.folder):
            raise InputError(f"{study.folder}: no job is running")
    console.print("The job is saving its place, and will stop.")


@app.command()
def compare(
    folder: StudyArgument,
    model: Annotated[
        str | None, typer.Argument(help="A model from elsewhere, to be the candidate.")
    ] = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Compare the candidate with the current model on the held-out cases."""
    from segssm.improve import job
    from segssm.study import Study

    with Study.open(folder, read_only=True) as study:
        if model:
            job.bring_in(study, model, device=device)
            _follow(study)
        _show(_up_to_date(study), as_json=as_json)


@app.command()
def promote(
    folder: StudyArgument,
    force: Annotated[
        bool, typer.Option("--force", help="Adopt it even if the comparison does not favour it.")
    ] = False,
    refresh: RefreshOption = True,
    device: DeviceOption = "auto",
) -> None:
    """Adopt the candidate, if the comparison shows that it is better."""
    from segssm.improve.decisions import adopt
    from segssm.study import Study

    with Study.open(folder) as study:
        comparison = _up_to_date(study)
        _show(comparison, as_json=False)
        if not (comparison.recommended or force):
            raise InputError(f"{study.folder}: not adopted; --force adopts it all the same")
        console.print(f"Adopted {adopt(study, against_advice=force).name}")
        if refresh:
            draft_cases(study, device, new=False)


@app.command()
def discard(folder: StudyArgument) -> None:
    """Give up on the candidate, and keep the current model."""
    from segssm.improve import decisions
    from segssm.study import Study

    with Study.open(folder, read_only=True) as study:
        console.print(f"Discarded {decisions.discard(study).plan.name}")


@app.command()
def rounds(folder: StudyArgument, as_json: JsonOption = False) -> None:
    """Show the job, the study's models, and how much correcting their drafts needed."""
    from segssm.improve.effort import effort_by_model
    from segssm.improve.readiness import shortfall
    from segssm.improve.standing import Standing
    from segssm.study import Study

    with Study.open(folder, read_only=True) as study:
        standing, lack = Standing.read(study.folder), shortfall(study)
        names, current = [each.name for each in study.models.all()], study.models.current
        efforts = {each.model: each for each in effort_by_model(study)}
    if as_json:
        fields = ("state", "progress", "seconds_left", "error", "pid")
        summary = {
            "job": standing and {name: getattr(standing, name) for name in fields},
            "shortfall": lack,
            "current": current and current.name,
            "models": names,
            "effort": [asdict(each) for each in efforts.values()],
        }
        print(json.dumps(summary, indent=2))
        return
    print(standing.describe() if standing else lack or "There are enough approved masks to train.")
    for name in names:
        mark = " (current)" if current and name == current.name else ""
        print(
            f"{name}{mark}: {efforts[name].describe() if name in efforts else 'no draft approved'}"
        )


@app.command()
def bundle(
    folder: StudyArgument,
    out: Annotated[Path, typer.Option(help="A new folder to write.")],
    recipe: RecipeOption = None,
    network: NetworkOption = None,
    settings: SettingsOption = None,
) -> None:
    """Export the training cases without names or headers, to train on another machine."""
    from segssm.improve.bundle import export_bundle
    from segssm.improve.planning import Options
    from segssm.study import Study

    options = Options(minutes=None, recipe=recipe, network=network, settings=(*(settings or ()),))
    with Study.open(folder, read_only=True) as study, showing_progress("Writing") as progress:
        made = export_bundle(study, out, options, progress=progress)
    console.print(f"Wrote {made.cases} cases to {made.folder}. In that folder, run:")
    print(made.command)
    if made.left_out:
        report_warning(f"left out {made.left_out} that are unreadable or copy a held-out case")


def _follow(study: Study) -> None:
    """Wait for the job to end. Ctrl+C cancels it, and a second one leaves it to stop alone."""
    from segssm.improve import job
    from segssm.improve.standing import Standing

    cancelled = False
    with progress_bar() as bar:
        task = bar.add_task("", total=100)
        while True:
            try:
                standing = Standing.read(study.folder)
                if not (standing and standing.is_running):
                    break
                bar.update(task, description=standing.describe(), completed=100 * standing.progress)
                time.sleep(0.3)
            except KeyboardInterrupt:
                if cancelled:
                    raise
                cancelled = job.cancel(study.folder)
    if standing and standing.state in ("failed", "interrupted"):
        raise InputError(standing.describe())
    if standing and standing.was_cancelled:
        console.print("Stopped. `segssm study improve --resume` carries on.")
        raise typer.Exit(INTERRUPTED)


def _up_to_date(study: Study) -> Comparison:
    """The stored comparison if it still holds, and otherwise a new one."""
    from segssm.improve import job
    from segssm.improve.decisions import fresh_comparison
    from segssm.improve.rounds import resting_round

    round_ = resting_round(study.folder)
    if not (comparison := fresh_comparison(study, round_)):
        job.compare(study)
        _follow(study)
        comparison = fresh_comparison(study, round_)
    if comparison is None:
        raise InputError(f"{study.folder}: the held-out cases changed meanwhile; compare again")
    return comparison


def _show(comparison: Comparison, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(comparison.summary(), indent=2))
        return
    print(comparison.headline, comparison.figures, sep="\n")
    for title, cases in (("Better", comparison.better), ("Worse", comparison.worse)):
        for each in cases[:_CASES_SHOWN]:
            print(f"  {title:7}{each.current:.3f} -> {each.candidate:.3f}  {each.name}")
    for note in comparison.notes:
        print(note)
