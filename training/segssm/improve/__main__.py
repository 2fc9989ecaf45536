"""The job's process: `python -m segssm.improve ROUND training|comparing`."""

import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

from segssm.errors import InputError
from segssm.improve.rounds import Activity, Round


def main(round_: Round, stage: Any) -> None:
    with round_.job_lock.acquire(timeout=10):
        round_.note_activity(Activity(stage=stage, pid=os.getpid()), first=True)
        print("started", flush=True)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        error = None
        try:
            from segssm.improve.work import work

            work(round_, train=stage == "training")
        except (InputError, OSError) as problem:
            error = str(problem)
        except Exception as problem:
            error = traceback.format_exception_only(problem)[0].splitlines()[0]
            # Without the message, which may name a patient's file.
            frames = "".join(traceback.format_tb(problem.__traceback__))
            (round_.folder / "traceback.txt").write_text(frames, "utf-8")
        round_.note_activity(Activity(stage="ended", pid=os.getpid(), error=error))


if __name__ == "__main__":
    if sys.platform != "win32":
        # Before any library starts a thread, since each inherits its maker's priority.
        os.nice(10)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    main(Round(Path(sys.argv[1])), sys.argv[2])
