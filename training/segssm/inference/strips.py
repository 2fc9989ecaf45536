"""Working through a large photo a few rows at a time.

Whole, each step's result would need fresh memory, which takes longer to get than to fill.
"""

_PIXELS = 1 << 18


def strips(rows: slice, width: int) -> list[slice]:
    height = max(_PIXELS // max(width, 1), 1)
    return [
        slice(top, min(top + height, rows.stop)) for top in range(rows.start, rows.stop, height)
    ]
