from queue import SimpleQueue

import pytest

from napari_segssm.state import autosave as module
from napari_segssm.state.autosave import Autosave, Write


class Disk:
    def __init__(self):
        self.posted = SimpleQueue()
        self.autosave = Autosave(self.posted.put)
        self.full = False
        self.written, self.rescued = [], []

    def write(self, what):
        if self.full:
            raise OSError("the disk is full")
        self.written.append(what)

    def edit(self, case, what):
        rescue = lambda: self.rescued.append(what)  # noqa: E731
        self.autosave.add(
            Write(lambda: self.write(what), case=case, rescue=rescue, replaceable=True)
        )

    def turn(self):
        self.posted.get(timeout=60)()


@pytest.fixture
def disk(monkeypatch):
    monkeypatch.setattr(module, "RETRY_SECONDS", 0)
    disk = Disk()
    yield disk
    disk.autosave.close()


def test_an_approval_waits_behind_a_failing_edit_and_is_never_overtaken(disk):
    disk.full = True
    disk.edit(1, "first")
    disk.turn()
    assert disk.autosave.problem == "the disk is full"
    disk.autosave.add(Write(lambda: disk.write("approval"), case=1))
    disk.edit(1, "superseded")
    disk.edit(1, "last")
    disk.turn()
    disk.full = False
    while not disk.autosave.idle:
        disk.turn()
    assert disk.written == ["first", "approval", "last"] and not disk.autosave.problem


def test_closing_rescues_the_latest_edit_of_every_case(disk):
    disk.full = True
    for case, what in ((1, "a"), (2, "b"), (1, "c")):
        disk.edit(case, what)
    disk.autosave.close()
    assert disk.rescued[-2:] == ["c", "b"]


def test_any_other_write_fails_once_and_says_so(disk):
    errors = []
    disk.autosave.refused.connect(errors.append)
    disk.full = True
    disk.autosave.add(Write(lambda: disk.write("flag")))
    disk.turn()
    assert disk.autosave.idle and [str(error) for error in errors] == ["the disk is full"]
