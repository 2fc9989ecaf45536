import pytest

from segssm.fit.training import train
from tests.fit.toys import QUICK, ToyNetwork, write_dataset


@pytest.fixture
def discs(tmp_path):
    return write_dataset(tmp_path / "discs", 12, group_size=2)


@pytest.fixture
def toy_train(monkeypatch, tmp_path):
    """`train` with the toy network, into a folder under `tmp_path`."""
    monkeypatch.setattr("segssm.fit.training.build_network", ToyNetwork)
    monkeypatch.setattr("segssm.inference.model.build_network", ToyNetwork)

    def run(data, *overrides, out="run", recipe="general", **options):
        data = data if isinstance(data, list) else [data]
        overrides = overrides if options.get("resume") else [*QUICK, *overrides]
        return train(
            data, tmp_path / out, recipe=recipe, overrides=overrides, device="cpu", **options
        )

    return run
