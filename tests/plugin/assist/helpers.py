import threading

import numpy as np
from qtpy.QtTest import QTest

from segssm.inference.assist.prompts import Question
from segssm.worker.client import CancelledError
from tests.plugin.samples import PHOTO
from tests.plugin.user import LEFT, PLAIN
from tests.sams import ColourSam, disc

ONE, OTHER = disc(PHOTO, 50, 45, 24), disc(PHOTO, 70, 120, 16)


class PretendWorker(ColourSam):
    """Stands still in the middle of every call while `free` is not set."""

    def __init__(self):
        super().__init__()
        self.free, self.busy = threading.Event(), threading.Event()
        self.free.set()
        # Too far on to be cancelled, so that its answer comes late.
        self.stubborn = False

    def call(self, task, progress, *, folder, pixels, points=(), **hints):
        self.busy.set()
        while not self.free.wait(0.01):
            if not (progress(1, 2) or self.stubborn):
                raise CancelledError
        if task == "embed":
            return self.embed(pixels)
        return self.answer(pixels, *(Question(np.array(each)) for each in points))._asdict()

    def hold(self, *, stubborn=False):
        self.stubborn = stubborn
        self.free.clear()
        self.busy.clear()


def tap(user, point, button=LEFT, keys=PLAIN):
    place = user.canvas.mapTo(user.window, user.on_canvas(point))
    QTest.mouseClick(user.window.windowHandle(), button, keys, place)
    user.pump(0.03)


def settle(user):
    assister = user.session.assister
    user.wait(lambda: not (assister.waiting or assister.running or user.workspace.services.task))


def markers(user):
    user.pump()
    return user.workbench.page.assist.markers.shown
