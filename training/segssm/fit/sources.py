"""Where labelled cases come from. Needs no torch."""

from pathlib import Path

from segssm.fit.manifest import has_manifest, read_manifest
from segssm.io import Dataset, read_dataset


def load_source(path: str | Path) -> Dataset:
    """The cases of a dataset folder or a bundle, or the approved cases of a study."""
    from segssm import study

    path = Path(path)
    if has_manifest(path):
        return read_manifest(path)
    return study.training_dataset(path) if study.is_study(path) else read_dataset(path)
