"""The commands of `segssm study` that choose the model, draft with it and rank its drafts."""

from typing import TYPE_CHECKING, Annotated

import typer

from segssm.cli.console import console, fail_on, report_warning, showing_progress
from segssm.cli.options import DeviceOption, StudyArgument
from segssm.errors import InputError

if TYPE_CHECKING:
    from segssm.study import Study

app = typer.Typer()

RefreshOption = Annotated[bool, typer.Option(help="Draft again what nobody has touched.")]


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
            draft_cases(study, device, new=False)


@app.command()
def draft(
    folder: StudyArgument,
    model: Annotated[
        str | None, typer.Option(help="Another model, while there is nothing to compare it on.")
    ] = None,
    device: DeviceOption = "auto",
) -> None:
    """Draft every case that nobody has worked on."""
    from segssm.improve.job import needs_comparing
    from segssm.study import Study

    with Study.open(folder) as study:
        if model and needs_comparing(study, model):
            raise InputError(f"{study.folder}: compare this model first, and then promote it")
        if model:
            study.models.adopt(study.models.add(model).name)
        draft_cases(study, device, new=True)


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


def draft_cases(study: Study, device: str, *, new: bool) -> None:
    from segssm.improve.drafting import refresh_drafts

    with showing_progress("Drafting") as progress:
        result = refresh_drafts(study, new=new, device=device, progress=progress)
    console.print(f"Drafted {result.drafts} cases")
    fail_on(result.problems)
