"""The studies that this user opened last."""

import json
from contextlib import suppress
from pathlib import Path

import platformdirs

from segssm.io.atomic import atomic_write
from segssm.study.database import is_study

KEPT = 10


def recent_studies() -> list[Path]:
    """Latest first. A study on an unplugged drive is left out until the drive is back."""
    return [Path(path) for path in _remembered() if is_study(path)]


def remember_study(folder: str | Path) -> None:
    """Put a study first in the list. The list is a convenience, so this never fails."""
    paths = dict.fromkeys([str(Path(folder).resolve()), *_remembered()])
    with suppress(OSError), atomic_write(_file()) as temporary:
        temporary.write_text(json.dumps(list(paths)[:KEPT]), "utf-8")


def _remembered() -> list[str]:
    try:
        return json.loads(_file().read_text("utf-8"))
    except OSError, ValueError:
        return []


def _file() -> Path:
    return platformdirs.user_state_path("napari-segssm", appauthor=False) / "recent-studies.json"
