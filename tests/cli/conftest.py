import sys
import warnings
from types import SimpleNamespace

import pytest

from segssm.cli import main


@pytest.fixture
def segssm_cli(monkeypatch, capsys):
    """Runs the command in this process, and gives its status, output and messages."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["segssm", *map(str, arguments)])
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run
