"""How quick and how safe the annotation window is. It opens a real one, so it needs a display.

xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/workbench.py [open next stalls memory]
xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/workbench.py kills [--kills 100]
"""

import argparse
import gc
import os
import shutil
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import PIL.Image
import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.plugin.samples import make_study, photo, save_scans

SIZES = {"1 megapixel": (864, 1152), "12 megapixels": (3000, 4000)}


def study_of(folder, count, shape, model=None):
    folder.mkdir()
    for number in range(count):
        path = folder / f"case{number:05}.jpg"
        if number < 4:
            PIL.Image.fromarray(photo(number, shape)).save(path, quality=90)
        else:
            shutil.copyfile(folder / f"case{number % 4:05}.jpg", path)
    return make_study(folder, model=model)


def spread(seconds):
    return f"median {statistics.median(seconds) * 1e3:.0f} ms, worst {max(seconds) * 1e3:.0f} ms"


def is_quiet(user):
    session = user.session
    ahead = next(session.worklist.upcoming(session.case), None)
    drafted = ahead is None or session.worklist.cases[ahead].status == "draft"
    return drafted and session.is_saved and not session.drafter.running


def next_case(user, scratch, model):
    """From the A key to the next case's draft, drawn, after a look at the one before."""
    for name, shape in SIZES.items():
        user.open(study_of(scratch / f"next {name}", 12, shape, model))
        seconds, frames = [], []
        user.canvas.frameSwapped.connect(swap := lambda: frames.append(time.perf_counter()))  # noqa: B023
        for _ in range(10):
            user.wait(lambda: is_quiet(user))
            user.pump(0.5)
            before, began = user.session.case, time.perf_counter()
            frames.clear()
            user.key("A")
            assert user.session.case != before and user.mask.any()
            user.wait(lambda: frames)  # noqa: B023
            seconds.append(frames[0] - began)
        user.canvas.frameSwapped.disconnect(swap)
        print(f"Next case, {name}: {spread(seconds)}")
        user.reset()


def stalls(user, scratch, model):
    """The longest that the event loop stands still while cases are drafted and edits saved."""
    from qtpy.QtCore import QEventLoop, QTimer

    from tests.models import save_tiny_model

    def longest_gap(finished):
        beats, loop = [time.perf_counter()], QEventLoop()

        def beat():
            beats.append(time.perf_counter())
            if finished():
                loop.quit()

        timer = QTimer(interval=2, timeout=beat)
        timer.start()
        loop.exec()
        timer.stop()
        return max(after - before for before, after in pairwise(beats))

    def while_saving():
        gaps = []
        for row in range(50, 500, 100):
            user.stroke((row, 100), (row, 300))
            gaps.append(longest_gap(lambda: user.session.is_saved))
        return gaps

    for name, shape in SIZES.items():
        user.open(study_of(scratch / f"stalls {name}", 12, shape, model))
        # A case that was not drafted ahead gets its draft while it is on screen.
        user.session.open(9)
        user.wait(lambda: user.document)
        user.session.segment_all()
        drafting = longest_gap(lambda: not user.session.batch and user.session.is_saved)
        print(f"Longest stall while drafting, {name}: {drafting * 1e3:.0f} ms")
        print(f"Longest stall while saving, {name}: {spread(while_saving())}")
        user.reset()

    user.open(make_study(save_scans(scratch / "scans", 1, shape=(200, 512, 512)), kind="ct"))
    user.session.choose_model(save_tiny_model(scratch / "ct.safetensors", window=(-160, 240)))
    drafting = longest_gap(lambda: user.document.origin.model and user.session.is_saved)
    print(f"Longest stall while drafting, 200 CT slices of 512×512: {drafting * 1e3:.0f} ms")
    print(f"Longest stall while saving, 200 CT slices of 512×512: {spread(while_saving())}")
    user.reset()


def opening(user, scratch, model):
    """From choosing a study to its case on screen, and then its list."""
    folder = study_of(scratch / "many", 10_000, (192, 256))
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        user.open(folder)
        user.tab("Cases")
        seconds.append(time.perf_counter() - began)
        user.reset()
    print(f"Opening 10,000 cases: {spread(seconds)}")


def memory(user, scratch, model):
    user.open(study_of(scratch / "long", 501, SIZES["1 megapixel"], model))
    user.tab("Cases")
    processes = psutil.Process(), psutil.Process(user.workspace.services.worker.pid)
    for done in range(1, 501):
        user.stroke((100, 100))
        user.key("A")
        user.wait_for_case()
        if done in (50, 100, 200, 300, 400, 500):
            window, worker = (each.memory_info().rss / 1e6 for each in processes)
            print(f"Memory after {done} cases: window {window:.0f} MB, worker {worker:.0f} MB")
    user.reset()


def kills(scratch, count):
    from tests.plugin.killing import kill_while_editing

    outcomes = list(kill_while_editing(scratch, count))
    lost = [outcome.lost_seconds for outcome in outcomes]
    print(f"{count} kills: the study was intact after each")
    print(f"Work lost: {spread(lost)}; more than 2 s in {sum(each > 2 for each in lost)}")
    print(f"Strokes lost after the window said Saved: {sum(o.saved_but_lost for o in outcomes)}")


def main():
    parts = {"open": opening, "next": next_case, "stalls": stalls, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (the default), kills")
    parser.add_argument("--model", default="dermoscopy")
    parser.add_argument("--kills", type=int, default=100)
    arguments = parser.parse_args()
    chosen = arguments.parts or list(parts)
    if unknown := set(chosen) - {*parts, "kills"}:
        parser.error(f"there is no part called {min(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(NAPARI_CONFIG="", XDG_STATE_HOME=scratch)
        if "kills" in chosen:
            chosen.remove("kills")
            kills(Path(scratch), arguments.kills)
        if chosen:
            from tests.plugin.user import User

            user = User()
            gc.freeze()  # As `segssm gui` does.
            user.pump(1)
            for part in chosen:
                parts[part](user, Path(scratch), arguments.model)
            user.viewer.close()


if __name__ == "__main__":
    main()
