"""Kills a process that is saving, 100 times, and checks the study after each."""

import itertools
import os
import random
import signal
import sys
import time
from pathlib import Path

import numpy as np

from segssm.study import Study
from tests.study.helpers import PHOTO, SCAN, save_photo, save_scan

SHAPES = {1: PHOTO, 2: SCAN}


def mask_for(case, number):
    """Revision `number` of a case. In the scan, each revision redraws two slices."""
    if case == 1:
        return np.random.default_rng(number).integers(0, 2, PHOTO, np.uint8)
    drawn_in = [max(0, number - (number - index // 2) % 3) for index in range(SCAN[0])]
    return np.stack([np.random.default_rng(n).integers(0, 2, SCAN[1:], np.uint8) for n in drawn_in])


def save_until_killed(folder, pipe):
    study = Study.open(folder)
    for case in itertools.cycle(SHAPES):
        number = (study.case(case).revision or 0) + 1
        study.masks.save_edit(case, mask_for(case, number))
        os.write(pipe, f"{case} {number}\n".encode())
        study.masks.approve(case)


def check(folder, finished, *, read_only, depth):
    with Study.open(folder, read_only=read_only) as study:
        assert study.database.rows("PRAGMA integrity_check")[0][0] == "ok"
        for case in SHAPES:
            latest = study.case(case).revision or 0
            assert finished.get(case, 0) <= latest
            for number in range(1, latest + 1)[-depth:]:
                assert np.array_equal(study.masks.load(case, number), mask_for(case, number))
            for index, approval in study.masks.approvals(case).items():
                then, now = (
                    mask_for(case, n).reshape(-1, *SHAPES[case][-2:])[index]
                    for n in (approval.revision, latest)
                )
                assert np.array_equal(then, now), "an approval outlived an edit"


def main(root):
    folder, finished = root / "study", {}
    with Study.create(folder, kind="other") as study:
        study.add([save_photo(root / "a.png"), save_scan(root / "b.nii.gz")])
        for case in SHAPES:
            study.images.read(case)
        started = time.perf_counter()
        for case in SHAPES:
            study.masks.approve(case, mask_for(case, 1))
        round_of_saves = time.perf_counter() - started
    random.seed(0)
    for kills in range(1, 101):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                save_until_killed(folder, writing)
            finally:
                os._exit(1)
        os.close(writing)
        with os.fdopen(reading) as pipe:
            first = pipe.readline()
            time.sleep(random.uniform(0, 1.5 * min(round_of_saves, 0.1)))
            os.kill(child, signal.SIGKILL)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
            finished.update(map(int, line.split()) for line in [first, *pipe])
        check(folder, finished, read_only=kills % 2 == 0, depth=3)
    check(folder, finished, read_only=False, depth=sys.maxsize)
    print(kills, sum(finished.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
