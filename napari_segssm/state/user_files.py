"""What is kept in the user's own folder: a few choices, and masks that have no other home yet."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from segssm.io.atomic import atomic_write


def user_folder(*parts: str) -> Path:
    return platformdirs.user_state_path("napari-segssm", appauthor=False).joinpath(*parts)


def preferences() -> dict[str, Any]:
    try:
        return json.loads(user_folder("preferences.json").read_text("utf-8"))
    except OSError, ValueError:
        return {}


def remember(**choices: Any) -> None:
    """Preferences are a convenience, so this never fails."""
    with suppress(OSError), atomic_write(user_folder("preferences.json")) as temporary:
        temporary.write_text(json.dumps(preferences() | choices), "utf-8")


class SpareMask:
    """A mask that is not yet where it belongs. `key` says exactly what it was drawn on."""

    def __init__(self, *key: object) -> None:
        name = hashlib.sha256(ascii(key).encode()).hexdigest()[:24]
        self._path = user_folder("unsaved", f"{name}.npz")

    def keep(self, mask: np.ndarray) -> None:
        with atomic_write(self._path) as temporary, temporary.open("wb") as stream:
            np.savez_compressed(stream, mask=mask)

    def load(self) -> np.ndarray | None:
        if not self._path.is_file():
            return None
        with np.load(self._path) as stored:
            return stored["mask"]

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()
