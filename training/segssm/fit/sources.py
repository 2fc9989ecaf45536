"""Where labelled cases come from. Needs no torch."""

from pathlib import Path

from segssm.io import Dataset, read_dataset


def load_source(path: str | Path) -> Dataset:
    """The cases of a dataset folder, or the approved cases of a study."""
    from segssm import study

    path = Path(path)
    return study.training_dataset(path) if study.is_study(path) else read_dataset(path)
