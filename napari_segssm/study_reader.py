"""Opening a study through napari's File menu, or by dropping it on the canvas."""

from collections.abc import Callable
from pathlib import Path


def get_reader(path: str | list[str]) -> Callable[[str], list[tuple[None]]] | None:
    from napari_segssm.state.workspace import study_at

    if isinstance(path, str) and study_at(Path(path)):
        return _open_study
    return None


def _open_study(path: str) -> list[tuple[None]]:
    import napari

    from napari_segssm.window import open_workbench

    open_workbench(napari.current_viewer()).open_paths([Path(path)])
    # napari's way of saying that the file was read, and that it has no layers to add.
    return [(None,)]
