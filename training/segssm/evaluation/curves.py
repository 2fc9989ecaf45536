"""A training run's curves as one SVG picture."""

import math
from typing import Any

WIDTH, HEIGHT = 400, 260
LEFT, RIGHT, TOP, BOTTOM = 52, 384, 34, 220
BLUE, ORANGE = "#0072b2", "#d55e00"
PANELS = {
    "Loss": {"train_loss": ("training", BLUE), "val_loss": ("validation", ORANGE)},
    "Dice": {"val_dice": ("validation", ORANGE)},
}


def curves_svg(records: list[dict[str, Any]]) -> str:
    """Loss and Dice by epoch, from the lines of a run's metrics.jsonl. Gaps are left out."""
    panels = "".join(
        f'<g transform="translate({index * WIDTH})">{_panel(title, lines, records)}</g>'
        for index, (title, lines) in enumerate(PANELS.items())
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * WIDTH} {HEIGHT}" role="img" '
        'font-family="sans-serif" font-size="11" fill="#333"><title>Training curves</title>'
        f'<rect width="100%" height="100%" fill="white"/>{panels}</svg>\n'
    )


def _panel(title: str, lines: dict[str, tuple[str, str]], records: list[dict[str, Any]]) -> str:
    series = {
        key: [
            (record["epoch"], record[key])
            for record in records
            if _is_number(record.get("epoch")) and _is_number(record.get(key))
        ]
        for key in lines
    }
    points = [point for line in series.values() for point in line] or [(0, 0.0), (1, 1.0)]
    epochs = _ticks([epoch for epoch, _ in points], finest=1)
    values = _ticks([value for _, value in points], finest=0.001)

    def x(epoch: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (epoch - epochs[0]) / (epochs[-1] - epochs[0]), 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - values[0]) / (values[-1] - values[0]), 1)

    parts = [
        f'<text x="{LEFT}" y="20" font-size="13" font-weight="bold">{title}</text>',
        _text((LEFT + RIGHT) / 2, HEIGHT - 6, "epoch", "middle"),
        *(_text(x(epoch), BOTTOM + 16, f"{epoch:g}", "middle") for epoch in epochs),
    ]
    for value in values:
        parts.append(f'<path d="M{LEFT} {y(value)}H{RIGHT}" stroke="#e3e3e3"/>')
        parts.append(_text(LEFT - 6, y(value) + 4, f"{value:g}", "end"))
    for index, (key, (label, colour)) in enumerate(reversed(lines.items())):
        path = " ".join(f"{x(epoch)},{y(value)}" for epoch, value in series[key])
        parts.append(f'<g fill="{colour}">{_text(RIGHT - 70 * index, 20, label, "end")}')
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x(e)}" cy="{y(v)}" r="3"/>' for e, v in series[key][-1:]]
        parts.append("</g>")
    return "".join(parts)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{text}</text>'


def _ticks(values: list[float], finest: float) -> list[float]:
    """Two to seven round numbers that span `values`."""
    rough = max((max(values) - min(values)) / 5, finest)
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    first, last = math.floor(min(values) / step), math.ceil(max(values) / step)
    return [index * step for index in range(first, max(last, first + 1) + 1)]
