"""The commands of `segssm study` that train a candidate, compare it and adopt it."""

from __future__ import annotations

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from segssm.cli.console import console, progress_bar, report_warning
from segssm.cli.options import DeviceOption
from segssm.cli.study import StudyArgument, fail_on
from segssm.errors import InputError

if TYPE_CHECKING:
    from segssm.improve.comparison import Comparison
    from segssm.study import Study

app = typer.Typer()

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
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
RefreshOption = Annotated[bool, typer.Option(help="Draft again what nobody has touched.")]
# What a shell reports for a command that Ctrl+C ended.
_INTERRUPTED = 130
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
            _draft(study, device, new=False)


@app.command()
def discard(folder: StudyArgument) -> None:
    """Give up on the candidate, and keep the current model."""
    from segssm.improve import decisions
    from segssm.study import Study

    with Study.open(folder, read_only=True) as study:
        console.print(f"Discarded {decisions.discard(study).plan.name}")


@app.command()
def restore(
    folder: StudyArgument,
    model: Annotated[str, typer.Argument(help="Its name, as `rounds` lists it.")],
    refresh: RefreshOption = True,
    device: DeviceOption = "auto",
) -> None:
    """Go back to one of the study's earlier models."""
    from segssm.study import Study

    with Study.open(folder) as study:
        study.models.adopt(model)
        console.print(f"Restored {model}")
        if refresh:
            _draft(study, device, new=False)


@app.command()
def draft(
    folder: StudyArgument,
    model: Annotated[
        str | None, typer.Option(help="The model to begin with, for a study that has none.")
    ] = None,
    device: DeviceOption = "auto",
) -> None:
    """Draft every case that nobody has worked on."""
    from segssm.study import Study

    with Study.open(folder) as study:
        if model and study.models.current:
            raise InputError(f"{study.folder}: it has a model; compare and promote another")
        if model:
            study.models.adopt(study.models.add(model).name)
        _draft(study, device, new=True)


@app.command("next")
def most_useful(
    folder: StudyArgument,
    count: Annotated[int, typer.Option(min=1, help="How many cases to list.")] = 20,
) -> None:
    """List the drafts that the model is least sure of, with its uncertainty."""
    from segssm.improve.ordering import is_ranked, lacks_draft, most_useful_first
    from segssm.study import Study

    with Study.open(folder, read_only=True) as study:
        cases, model = study.cases(), study.models.current
    name = model.name if model else None
    ranked = [case for case in most_useful_first(cases, name) if is_ranked(case, name)]
    for case in ranked[:count]:
        print(f"{case.uncertainty:.3f}  {case.name}")
    if waiting := sum(lacks_draft(case, name) for case in cases):
        report_warning(f"{waiting} cases lack a draft by the current model; see study draft")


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
    with Study.open(folder, read_only=True) as study, progress_bar() as bar:
        task = bar.add_task("Writing the bundle")
        made = export_bundle(
            study,
            out,
            options,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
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
        raise typer.Exit(_INTERRUPTED)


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


def _draft(study: Study, device: str, *, new: bool) -> None:
    from segssm.improve.drafting import refresh_drafts

    with progress_bar() as bar:
        task = bar.add_task("Drafting")
        result = refresh_drafts(
            study,
            new=new,
            device=device,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    console.print(f"Drafted {result.drafts} cases")
    fail_on(result.problems)
