"""How many clicks the assist tool saves, how far a box carries, and how soon a click shows.

python benchmarks/assist.py DATA [dermoscopy colonoscopy tongue spleen] [--keep FOLDER]
xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/assist.py DATA latency
"""

import gc
import os
import sys
import tempfile
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import PIL.Image
from assist_user import GOAL, KeptSam, dice, examples, next_click, parser

import segssm
from segssm.evaluation.bootstrap import bootstrap_interval
from segssm.inference.assist import weights
from segssm.inference.assist.picture import resize
from segssm.inference.assist.prompts import Box, Question
from segssm.io import read_dataset

sys.path.insert(0, str(Path(__file__).parents[1]))

IMAGES = {"dermoscopy": [300], "colonoscopy": [91, 120], "tongue": [10]}
MOST_CLICKS = 20
NATIVE_SIDE = 1024
PHOTOS = {"1 megapixel": (864, 1152), "12 megapixels": (3000, 4000)}
# A finger on a mouse button, and a tap whose press and release arrive together.
HELD_MILLISECONDS = (80, 0)


class SamAlone:
    """As SAM 2's own predictor does it: at full size, with its last logits fed back."""

    def __init__(self, sam, image):
        side = (NATIVE_SIDE, NATIVE_SIDE)
        picture = PIL.Image.fromarray(image.pixels).resize(side, PIL.Image.Resampling.BILINEAR)
        self.sam, self.pixels, self.points, self.logits = sam, np.array(picture), [], None
        self.mask = np.zeros(image.shape, bool)

    def click(self, row, column, include):
        self.points.append((row + 0.5, column + 0.5, include))
        question = Question(np.divide(self.points, (*self.mask.shape, 1)), self.logits)
        logits, scores = self.sam.answer(self.pixels, question)
        stable = (logits[0] > 0.05).sum() >= 0.98 * (logits[0] > -0.05).sum()
        best = 0 if stable and len(self.points) > 1 else 1 + scores[1:].argmax()
        self.logits = logits[best].clip(-32, 32)
        self.mask = resize(logits[best], self.mask.shape) > 0


def curve(session, truth, least=0, random=None):
    """Dice before the first click and after each, until the goal and `least` clicks are reached."""
    scores = [dice(session.mask, truth)]
    while len(scores) <= least or (max(scores) < GOAL and len(scores) <= MOST_CLICKS):
        if click := next_click(session.mask, truth, random):
            session.click(*click)
        scores.append(dice(session.mask, truth))
    return scores


def clicks_needed(scores):
    return next((count for count, score in enumerate(scores) if score >= GOAL), MOST_CLICKS)


def clicks(arguments, kind):
    """Tongues get no draft: they show how the tool does on a kind of image that it never met."""
    assist = segssm.Assist(KeptSam(arguments.keep))
    native = KeptSam(arguments.keep, NATIVE_SIDE)
    model = None if kind == "tongue" else segssm.load_model(getattr(arguments, kind))
    curves, boxed, groups = defaultdict(list), [], []
    for image, truth, group in examples(arguments, kind, "test", IMAGES[kind]):
        groups.append(group)
        careless = [np.random.default_rng(len(groups)) for _ in range(2)]
        runs = {"SAM alone": (SamAlone(native, image), 3), "Assist alone": (assist.start(image), 3)}
        if model:
            draft = model.predict(image)
            runs["Draft and assist"] = assist.start(image, draft), MOST_CLICKS
            runs["SAM alone, careless"] = SamAlone(native, image), 0, careless[0]
            runs["Draft and assist, careless"] = assist.start(image, draft), 0, careless[1]
        for name, (session, *how) in runs.items():
            curves[name].append(curve(session, truth, *how))
        boxed.append(dice(assist.start(image).box(*Box.around(truth)), truth))

    print(f"{kind}, {len(groups)} images. One box: Dice {np.mean(boxed):.3f}")
    needed = {name: np.array([*map(clicks_needed, each)]) for name, each in curves.items()}
    for name, each in curves.items():
        means = np.mean([scores[: min(map(len, each))] for scores in each], 0)
        failures = sum(max(scores) < GOAL for scores in each)
        print(f"  {name}: {needed[name].mean():.2f} clicks to Dice {GOAL}, {failures} failures")
        print(f"    mean Dice by click: {' '.join(f'{mean:.4f}' for mean in means)}")
        print(f"    it falls after {np.count_nonzero(np.diff(means) < 0)} of those clicks")
    if model:
        ours, theirs = needed["Draft and assist"], needed["SAM alone"]
        low, high = bootstrap_interval((ours - theirs / 2).tolist(), groups)
        print(f"  Share of SAM's clicks: {ours.mean() / theirs.mean():.2f}")
        print(f"  Clicks above half of SAM's, 95% interval: {low:.2f} to {high:.2f}")
        print(f"  Drafts that needed no click: {np.count_nonzero(ours == 0)}")


def spleen(arguments, _):
    """The box is the true one, on the slice where the spleen is largest, or on its middle one."""
    assist, scores = segssm.Assist(KeptSam(arguments.keep)), []
    for case in read_dataset(arguments.data / "spleen-volumes").cases:
        image = segssm.read_image(case.image)
        truth = segssm.read_mask(case.mask, like=image) > 0
        areas, row = truth.sum((1, 2)), []
        for index in (int(areas.argmax()), int(np.median(np.flatnonzero(areas)))):
            session = assist.start(image)
            session.box(*Box.around(truth[index]), index=index)
            row.append(dice(session.carry(index), truth))
        scores.append(row)
        print(f"{case.name}: 3D Dice {row[0]:.3f} from the largest, {row[1]:.3f} from the middle")
    print("Mean: {:.3f} and {:.3f}".format(*np.mean(scores, 0)))


def latency(arguments, _):
    """From the button's release to the first frame that shows the answer, in a real window."""
    from qtpy.QtCore import QEventLoop, Qt, QTimer
    from qtpy.QtTest import QTest

    from napari_segssm.state.user_files import remember
    from tests.plugin.samples import make_study
    from tests.plugin.user import PLAIN, User

    def idle(milliseconds):
        """In Qt's own loop, since polling would compete with the work."""
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    def seconds_for(click, held):
        user.wait(lambda: user.session.is_saved and not user.session.assister.running)
        place = user.canvas.mapTo(user.window, user.on_canvas(click[:2]))
        button = Qt.MouseButton.LeftButton if click.include else Qt.MouseButton.RightButton
        # A real button comes up on time, however long the window takes over the press.
        version, began = user.document.version, time.perf_counter() + held / 1e3
        QTest.mousePress(user.window.windowHandle(), button, PLAIN, place)
        idle(max(round((began - time.perf_counter()) * 1e3), 0))
        frames.clear()
        QTest.mouseRelease(user.window.windowHandle(), button, PLAIN, place)
        idle(400)
        user.wait(lambda: not user.session.assister.waiting)
        if user.document.version != version:
            user.wait(lambda: frames and frames[-1][0] != version)
            yield next(at for shown, at in frames if shown != version) - began

    def on_frame():
        frames.append((user.document and user.document.version, time.perf_counter()))

    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(NAPARI_CONFIG="", XDG_STATE_HOME=scratch)
        remember(assist_folder=str(weights.downloaded() or weights.download()))
        user, frames = User(), []
        gc.freeze()  # As `segssm gui` does.
        user.canvas.frameSwapped.connect(on_frame)
        chosen = list(examples(arguments, "dermoscopy", "val", [10]))
        for (size, shape), held in product(PHOTOS.items(), HELD_MILLISECONDS):
            name = f"{size}, held for {held} ms"
            (folder := Path(scratch, name)).mkdir()
            for number, (image, _, _) in enumerate(chosen):
                PIL.Image.fromarray(image.pixels).resize(shape[::-1]).save(folder / f"{number}.jpg")
            user.open(make_study(folder, model=arguments.dermoscopy))
            user.key("W")
            seconds = []
            for number, (_, truth, _) in enumerate(chosen):
                user.wait_for_case(str(number))
                user.wait(lambda: not user.session.drafter.running)
                for _ in range(4):
                    click = next_click(resize(user.mask > 0, truth.shape), truth)
                    row, column = (np.add(click[:2], 0.5) * shape / truth.shape).astype(int)
                    seconds += seconds_for(click._replace(row=row, column=column), held)
                user.key("N")
            middle, worst = np.percentile(seconds, (50, 100)) * 1e3
            print(f"{name}, {len(seconds)} clicks: median {middle:.0f} ms, worst {worst:.0f} ms")
            print(f"  over 200 ms: {sum(each > 0.2 for each in seconds)}")
            user.reset()
        user.viewer.close()


def main():
    parts = dict.fromkeys(IMAGES, clicks) | {"spleen": spleen, "latency": latency}
    options = parser(__doc__)
    options.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    arguments = options.parse_intermixed_args()
    if unknown := set(arguments.parts) - parts.keys():
        options.error(f"there is no part called {min(unknown)}")
    for part in arguments.parts or [*IMAGES, "spleen"]:
        parts[part](arguments, part)


if __name__ == "__main__":
    main()
