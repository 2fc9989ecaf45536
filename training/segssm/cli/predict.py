"""`segssm predict`."""

from pathlib import Path
from typing import Annotated

import typer

from segssm.cli.console import console, progress_bar, report_error
from segssm.cli.options import BackendOption, DeviceOption, FlipsOption, OverwriteOption


def predict(
    inputs: Annotated[list[Path], typer.Argument(help="Photos, scans, or folders of them.")],
    model: Annotated[str, typer.Option(help="A model file, or a starter model's name.")],
    out: Annotated[Path, typer.Option(help="The folder for the masks.")],
    device: DeviceOption = "auto",
    backend: BackendOption = "auto",
    flips: FlipsOption = None,
    scan_format: Annotated[
        str, typer.Option(help="For scans' masks: nii.gz, nrrd, or dcm for DICOM SEG.")
    ] = "nii.gz",
    overwrite: OverwriteOption = False,
) -> None:
    """Write one mask per input: STEM.png, or STEM.nii.gz for a scan."""
    from segssm.inference.batch import plan_masks, write_masks
    from segssm.inference.model_file import read_card

    read_card(model)  # A wrong name should not have to wait for torch to load.
    jobs, problems = plan_masks(inputs, out, scan_format=scan_format, overwrite=overwrite)
    for problem in problems:
        report_error(problem)
    written, failed = 0, len(problems)
    if jobs:
        from segssm.inference.model import load_model

        loaded = load_model(model, device=device, backend=backend)
        outcomes = write_masks(loaded, jobs, flips=flips, overwrite=overwrite)
        with progress_bar() as bar:
            for error in bar.track(outcomes, total=len(jobs), description="Segmenting"):
                if error:
                    report_error(error)
                written, failed = written + (not error), failed + bool(error)
    if written:
        skipped = f", and skipped {failed}" if failed else ""
        console.print(f"Wrote {written} mask{'s' * (written != 1)} to {out}{skipped}.")
    if failed:
        raise typer.Exit(1)
