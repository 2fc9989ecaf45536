"""Kills a real window while it is being painted in, and inspects the study afterwards."""

import itertools
import multiprocessing
import random
import sqlite3
import time
from contextlib import closing, suppress
from dataclasses import dataclass

from segssm.study import Study
from tests.plugin.samples import make_study, save_photos

SHAPE = (750, 1000)
CASES = 12


@dataclass
class Outcome:
    # Dabs of the brush that the window had called saved, and how many of those are gone.
    saved: int
    saved_but_lost: int
    # How long before the kill the oldest lost dab was made; 0 if none was lost.
    lost_seconds: float


def edit_forever(folder, pipe, seed):
    from tests.plugin.user import User

    user, chance = User(), random.Random(seed)
    user.open(folder)
    for count in itertools.count(1):
        user.view.set(brush=0.01)
        point = chance.randrange(20, SHAPE[0] - 20), chance.randrange(20, SHAPE[1] - 20)
        if user.session.is_saved:
            pipe.send("saved")
        if not user.mask[point]:
            # Told beforehand, so that a dab cut short by the kill counts as lost.
            pipe.send((time.monotonic(), user.session.case, point))
            user.stroke(point)
            assert user.mask[point]
        if count == 1:
            user.wait_until_saved()
        elif chance.random() < 0.1:
            user.key("A")
            user.session.open(chance.randint(1, CASES))
            user.wait_for_case()


def kill_while_editing(workspace, kills):
    """Yields an `Outcome` for each kill, all in one study. Raises if the study is ever damaged."""
    folder = make_study(save_photos(workspace / "photos", CASES, SHAPE))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.plugin.preloaded"])
    chance, checked = random.Random(0), set()
    for seed in range(kills):
        inbox, outbox = context.Pipe(duplex=False)
        editor = context.Process(target=edit_forever, args=(folder, outbox, seed))
        editor.start()
        outbox.close()
        try:
            log = []
            while log[-1:] != ["saved"] or len(log) < 2:
                log.append(inbox.recv())
            time.sleep(chance.uniform(0, 3))
            assert editor.is_alive()
        finally:
            editor.kill()
            killed = time.monotonic()
            editor.join()
        with suppress(EOFError):
            while True:
                log.append(inbox.recv())
        yield inspect(folder, log, killed, checked)


def inspect(folder, log, killed, checked):
    with Study.open(folder) as study:
        with closing(sqlite3.connect(folder / "study.sqlite")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        masks = {case.id: study.masks.load(case.id) for case in study.cases()}
        for case in masks:
            for revision in set(study.masks.history(case)) - checked:
                assert study.masks.load(case, revision.number).shape == SHAPE
                checked.add(revision)

    def lost(entries):
        dabs = [entry for entry in entries if entry != "saved"]
        return [at for at, case, point in dabs if masks[case] is None or not masks[case][point]]

    confirmed = log[: len(log) - log[::-1].index("saved")]
    saved = len(confirmed) - confirmed.count("saved")
    return Outcome(saved, len(lost(confirmed)), killed - min(lost(log), default=killed))
