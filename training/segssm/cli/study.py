"""`segssm study`: make a study, add to it, see how far it is, and export it."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from segssm.cli.console import console, fail_on, report_warning, showing_progress
from segssm.cli.options import JsonOption, OverwriteOption, StudyArgument
from segssm.errors import InputError

if TYPE_CHECKING:
    from segssm.study import Study, StudyCase

app = typer.Typer(help="Make and export studies, and improve their models.", no_args_is_help=True)

MasksOption = Annotated[
    bool, typer.Option(help="Bring in the masks found with the images, as not yet approved.")
]
GroupOption = Annotated[
    str | None,
    typer.Option(
        metavar="RULE",
        help="How to tell the new cases' patient or video: 'folders', a CSV file, or a "
        "file-name pattern such as '{group}_*'. Without it, groups come from DICOM and groups.csv.",
    ),
]
PART_NAMES = {"train": "training", "val": "validation", "test": "held out"}


@app.command()
def create(
    folder: StudyArgument,
    kind: Annotated[str, typer.Option(help="dermoscopy, colonoscopy, ct, tongue or other.")],
    images: Annotated[list[Path] | None, typer.Argument(help="Files and folders to add.")] = None,
    classes: Annotated[
        list[str] | None,
        typer.Option("--class", metavar="[LABEL=]NAME", help="Once for each class."),
    ] = None,
    masks: MasksOption = True,
    group_by: GroupOption = None,
) -> None:
    """Start a study in a new or empty folder, with the starter model for its kind."""
    from segssm.io import find_images
    from segssm.study import Study, starter_for
    from segssm.study.labels import parse_classes

    # A slip in the command must not leave an empty study in the way of the second try.
    _groups([], group_by)
    if images and not find_images(images):
        raise InputError(f"{', '.join(map(str, images))}: no images found")
    with Study.create(folder, kind=kind, classes=parse_classes(classes or [])) as study:
        console.print(f"Created {study.folder}")
        if starter := starter_for(kind, study.classes.values()):
            study.models.adopt(study.models.add(starter).name)
        if images:
            _add(study, images, masks, group_by)


@app.command()
def add(
    folder: StudyArgument,
    images: Annotated[list[Path], typer.Argument(help="Files and folders to add.")],
    masks: MasksOption = True,
    group_by: GroupOption = None,
) -> None:
    """Add images to a study. They stay where they are."""
    from segssm.study import Study

    _groups([], group_by)
    with Study.open(folder) as study:
        _add(study, images, masks, group_by)


@app.command()
def remove(
    folder: StudyArgument,
    cases: Annotated[list[str], typer.Argument(help="Cases' names, or their files or folders.")],
) -> None:
    """Take out cases that nobody has worked on. Their images stay where they are."""
    from segssm.study import Study

    with Study.open(folder) as study:
        known, chosen = study.cases(), set[int]()
        named = {case.name: case.id for case in known}
        for text in cases:
            place = Path(text).resolve()
            within = (case.id for case in known if case.image.is_relative_to(place))
            if not text or not (found := {named[text]} if text in named else set(within)):
                raise InputError(f"{text}: no case has this name, or its image there")
            chosen |= found
        study.remove(chosen)
    console.print(f"Removed {len(chosen)} of {len(known)} cases")


@app.command()
def group(
    folder: StudyArgument,
    rule: Annotated[str, typer.Argument(help="'folders', a CSV file, or such as '{group}_*'.")],
) -> None:
    """Say which patient or video the cases are from."""
    from segssm.study import Study

    with Study.open(folder) as study:
        cases = study.cases()
        if not (groups := _groups(cases, rule)):
            raise InputError(f"{rule}: this gives no case a group")
        study.set_groups(groups)
    console.print(f"Put {len(groups)} of {len(cases)} cases in {len(set(groups.values()))} groups")


@app.command()
def status(folder: StudyArgument, as_json: JsonOption = False) -> None:
    """Show how far a study is. It may be open in a window meanwhile."""
    from segssm.study import Study

    with Study.open(folder, read_only=True) as study:
        cases, model, counts = study.cases(), study.models.current, study.counts()
        parts = Counter(str(each.part) for each in study.approved(settle=False))
        missing = [str(study.case(case).image) for case in study.images.missing()]
        kind, classes = study.kind, study.classes
    groups = len({case.group for case in cases if case.group})
    ungrouped = sum(not case.group for case in cases)
    if as_json:
        summary = {"kind": kind, "classes": classes, "cases": len(cases), "statuses": counts}
        details = {"groups": groups, "ungrouped": ungrouped, "parts": parts, "missing": missing}
        print(json.dumps({**summary, **details, "model": model and model.name}, indent=2))
        return
    lines = {
        "Kind": kind,
        "Classes": ", ".join(f"{label} {name}" for label, name in classes.items()),
        "Cases": f"{len(cases)}" + "".join(f", {n} {name}" for name, n in counts.items() if n),
        "Groups": f"{groups}"
        + (
            f", and {ungrouped} cases without one, each taken for its own patient" * bool(ungrouped)
        ),
        "Parts": ", ".join(f"{parts[part]} {name}" for part, name in PART_NAMES.items()),
        "Model": model.name if model else "none",
    }
    print("\n".join(f"{title:9}{text}" for title, text in lines.items()))
    if missing:
        report_warning(f"{len(missing)} images are missing, such as {missing[0]}; see study relink")


@app.command()
def relink(
    folder: StudyArgument,
    images: Annotated[Path, typer.Argument(help="Where the images are now.")],
) -> None:
    """Find images that have moved."""
    from segssm.study import Study

    with Study.open(folder) as study:
        console.print(f"Relinked {len(study.images.relink(images))} images")
        fail_on([f"{study.case(case).image}: still missing" for case in study.images.missing()])


@app.command()
def export(
    folder: StudyArgument,
    out: Annotated[Path, typer.Option(help="The folder to write into.")],
    formats: Annotated[
        list[str] | None,
        typer.Option(
            "--format", help="masks, csv or nnunet; repeatable.", show_default="masks, csv"
        ),
    ] = None,
    unapproved: Annotated[
        bool, typer.Option("--unapproved", help="Also export and measure unapproved masks.")
    ] = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Export approved masks, a table of cases and measurements, or an nnU-Net dataset."""
    from segssm.study import Study, export_study

    with Study.open(folder, read_only=True) as study, showing_progress("Exporting") as progress:
        result = export_study(
            study,
            out,
            formats=formats or ("masks", "csv"),
            unapproved=unapproved,
            overwrite=overwrite,
            progress=progress,
        )
    console.print(f"Exported {result.masks} cases to {', '.join(map(str, result.paths))}")
    if result.unapproved:
        console.print(f"Left out {result.unapproved} masks that are not wholly approved")
    fail_on(result.problems)


def _add(study: Study, images: list[Path], masks: bool, rule: str | None) -> None:
    with showing_progress("Bringing in masks") as progress:
        added = study.add(images, masks=masks, progress=progress)
    cases, new = study.cases(), set(added.cases)
    groups = _groups(cases, rule)
    study.set_groups({case: group for case, group in groups.items() if case in new})
    known = f"; {added.known} were there already" if added.known else ""
    console.print(f"Added {len(new)} images and {added.masks} masks{known}")
    if ungrouped := sum(c.id in new and not (c.group or c.id in groups) for c in cases):
        console.print(f"{ungrouped} have no patient or video, so each is taken for its own")
    fail_on(added.problems)


def _groups(cases: list[StudyCase], rule: str | None) -> dict[int, str]:
    from segssm.study import groups_from_folders, groups_from_pattern, groups_from_table

    if rule is None:
        return {}
    if rule == "folders":
        return groups_from_folders(cases)
    is_table = rule.lower().endswith(".csv")
    return groups_from_table(cases, rule) if is_table else groups_from_pattern(cases, rule)
