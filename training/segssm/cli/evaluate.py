"""`segssm evaluate`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from segssm.cli.console import console, report_error, showing_progress
from segssm.cli.options import BackendOption, DeviceOption, FlipsOption, OverwriteOption
from segssm.errors import InputError

if TYPE_CHECKING:
    from segssm.io import Dataset


def evaluate(
    data: Annotated[Path, typer.Argument(help="A dataset folder, or a study.")],
    model: Annotated[str | None, typer.Option(help="A model file or starter model.")] = None,
    predictions: Annotated[
        Path | None, typer.Option(help="A folder of masks to score, instead of a model.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="train, val or test; or a run's, as RUN/split.json:test.")
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TRUE[=PREDICTED]", help="Score only this label, against that one. Repeatable."
        ),
    ] = None,
    flips: FlipsOption = None,
    pool_at: Annotated[
        int | None,
        typer.Option(min=32, max=2048, help="Pool at this side, in place of the network's size."),
    ] = None,
    tolerance: Annotated[
        float, typer.Option(min=0, help="For surface Dice: mm in scans, pixels in photos.")
    ] = 2.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every case.")] = False,
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML report. It holds pictures of cases.")
    ] = None,
    overwrite: OverwriteOption = False,
    device: DeviceOption = "auto",
    backend: BackendOption = "auto",
) -> None:
    """Score a model, or masks from anywhere, against true masks."""
    from segssm.evaluation import evaluate as scoring
    from segssm.evaluation.overlays import Gallery
    from segssm.evaluation.predictions import FolderPredictions, ModelPredictions
    from segssm.evaluation.report import html_report, text_report
    from segssm.io.atomic import atomic_write

    if (model is None) == (predictions is None):
        raise InputError("Give either --model or --predictions")
    if flips and model is None:
        raise InputError("--flips needs --model: saved predictions cannot be made again")
    if pool_at and model is None:
        raise InputError("--pool-at needs --model: saved predictions are pooled at their own size")
    if report and (report.suffix.lower() not in (".html", ".htm") or report.is_dir()):
        raise InputError(f"{report}: the report must be a file whose name ends in .html")
    if report and report.exists() and not overwrite:
        raise InputError(f"{report}: it exists already; use --overwrite to replace it")
    labels, dataset = _parse_labels(label or []), _load(data, split)

    source: scoring.Predictions
    if predictions is not None:
        source = FolderPredictions(predictions, dataset.cases)
    else:
        from segssm.inference.model import load_model

        source = ModelPredictions(
            load_model(str(model), device=device, backend=backend), flips=flips, pool_at=pool_at
        )
    gallery = Gallery()
    with showing_progress("Scoring") as progress:
        summary = scoring.evaluate(
            dataset,
            source,
            labels=labels,
            tolerance=tolerance,
            gallery=gallery if report else None,
            progress=progress,
        ).summary()

    print(json.dumps(summary, indent=2, allow_nan=False) if as_json else text_report(summary))
    for note in summary["notes"]:
        console.print(f"Note: {note}", style="yellow")
    for problem in summary["problems"]:
        report_error(problem)
    if report:
        with atomic_write(report) as temporary:
            page = html_report(summary, gallery, _training_records(model))
            temporary.write_text(page, "utf-8", errors="replace")
        console.print(f"Wrote {report}")
    if summary["problems"]:
        raise typer.Exit(1)


def _load(data: Path, split: str | None) -> Dataset:
    from segssm.fit.sources import load_source
    from segssm.fit.splits import PARTS, select_cases

    dataset = load_source(data)
    if split is None:
        return dataset
    cases = select_cases(dataset, split)
    # A file without its partner concerns a part only if it lies among that part's files.
    # A recorded split names its cases, so a missing one has been refused already.
    folders = {path.parent for case in cases for path in (case.image, case.mask) if path}
    unpaired = [path for path in dataset.unpaired if split in PARTS and path.parent in folders]
    return replace(dataset, name=f"{dataset.name} ({split})", cases=cases, unpaired=unpaired)


def _parse_labels(texts: list[str]) -> dict[int, int]:
    labels: dict[int, int] = {}
    for text in texts:
        numbers = [int(each) if each.strip().isdecimal() else 0 for each in text.split("=")]
        if len(numbers) > 2 or not all(1 <= number <= 255 for number in numbers):
            raise InputError(f"--label {text}: expected labels from 1 to 255, as in 6 or 6=1")
        if labels.setdefault(numbers[0], numbers[-1]) != numbers[-1]:
            raise InputError(f"--label {text}: true label {numbers[0]} is already paired")
    return labels


def _training_records(model: str | None) -> list[dict[str, Any]]:
    """The curves of the run that made the model, if it still lies in its run folder."""
    from segssm.fit.run_folder import RunFolder

    run = RunFolder(Path(model or "").parent)
    return run.read_metrics() if model and Path(model) == run.model else []
