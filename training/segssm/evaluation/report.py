"""An evaluation for people to read: as plain text, or as one HTML file that needs no other."""

from collections.abc import Sequence
from importlib import resources
from typing import Any

import numpy as np

from segssm.evaluation.curves import curves_svg
from segssm.evaluation.overlays import PREDICTED_COLOUR, TRUE_COLOUR, Gallery
from segssm.evaluation.scores import TITLES, shown

Summary = dict[str, Any]
# A heading row, then rows of cells.
Table = list[list[str]]


def text_report(summary: Summary) -> str:
    tables = [_aligned(table) for table in _tables(summary).values()]
    return "\n\n".join([f"{_title(summary)}: {_extent(summary)}", *tables])


def html_report(summary: Summary, gallery: Gallery, records: Sequence[dict[str, Any]] = ()) -> str:
    """`records` are the lines of the training run's metrics.jsonl, for its curves."""
    import jinja2

    source = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    cases = sorted(summary["cases"], key=lambda case: case["dice"])
    return environment.from_string(source).render(
        title=_title(summary),
        extent=_extent(summary),
        summary=summary,
        tables=_tables(summary),
        titles=_titles(summary),
        histogram=np.histogram([case["dice"] for case in cases], 20, (0, 1))[0].tolist(),
        curves=curves_svg(list(records)) if records else None,
        gallery=gallery,
        colours={"true": TRUE_COLOUR, "predicted": PREDICTED_COLOUR},
        cases=cases,
        shown=shown,
    )


def _title(summary: Summary) -> str:
    return f"{summary['subject']}{' with flips' * summary['flips']} on {summary['dataset']}"


def _extent(summary: Summary) -> str:
    cases, groups = summary["count"]["cases"], summary["count"]["groups"]
    text = f"{cases} case{'s' * (cases != 1)}"
    text += f" in {groups} group{'s' * (groups != 1)}" if groups < cases else ""
    problems = len(summary["problems"])
    return text + (f", with {problems} bad or missing file{'s' * (problems != 1)}" * bool(problems))


def _titles(summary: Summary) -> dict[str, str]:
    if not (unit := summary["distance_unit"]):
        return TITLES
    return TITLES | {
        "hd95": f"HD95 ({unit})",
        "surface_dice": f"Surface Dice ({summary['tolerance']:g} {unit})",
    }


def _tables(summary: Summary) -> dict[str, Table]:
    titles = _titles(summary)
    pools = {"Pooled": summary["pooled"]}
    if summary["pooled_at_network_size"]:
        pools["At network size"] = summary["pooled_at_network_size"]
    tables = {"Scores": [["", "Mean", "95% interval", *pools]]}
    for name, title in titles.items():
        pooled = [shown(name, pool.get(name)) for pool in pools.values()]
        mean = shown(name, summary["mean"][name])
        tables["Scores"].append([title, mean, _interval(name, summary), *pooled])
    if len(summary["classes"]) > 1:
        others = ("iou", "sensitivity", "hd95", "surface_dice")
        tables["Classes"] = [["", "Cases", "Dice", "95% interval", *(titles[n] for n in others)]]
        for each in summary["classes"].values():
            dice, *rest = (shown(name, each["mean"].get(name)) for name in ("dice", *others))
            tables["Classes"].append(
                [each["name"], str(each["cases"]), dice, _interval("dice", each), *rest]
            )
    return tables


def _interval(name: str, scores: Summary) -> str:
    ends = scores["interval"].get(name)
    return " to ".join(shown(name, end) for end in ends) if ends else "–"


def _aligned(table: Table) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join(
        "  ".join([title.ljust(first), *map(str.rjust, cells, widths, strict=True)])
        for title, *cells in table
    )
