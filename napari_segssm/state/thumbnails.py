"""Small pictures for the worklist, made on demand and kept in the study's cache."""

from collections import OrderedDict
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
from psygnal import Signal

from napari_segssm.state.lane import Lane, Post
from segssm.io import read_thumbnail
from segssm.io.atomic import atomic_write
from segssm.study import Study, StudyCase
from segssm.study.images import stamp

SIDE = 96
_HELD = 400
# About two screenfuls: rows that were scrolled past long ago are not worth decoding.
_WAITING = 24

# A relinked image may have become readable, so its path is part of the key.
_Key = tuple[int, Path]


class Thumbnails:
    ready = Signal(int)

    def __init__(self, study: Study, post: Post) -> None:
        self._study = study
        self._lane = Lane("thumbnails", post)
        self._held: OrderedDict[_Key, np.ndarray | None] = OrderedDict()
        self._waiting: dict[_Key, StudyCase] = {}
        self._busy = False

    def get(self, case: StudyCase) -> np.ndarray | None:
        """The picture if it is to hand; if not, `ready` will say when."""
        key = case.id, case.image
        if key not in self._held:
            self._waiting[key] = case
            while len(self._waiting) > _WAITING:
                del self._waiting[next(iter(self._waiting))]
            self._resume()
        return self._held.get(key)

    def close(self) -> None:
        self._lane.close()

    def _resume(self) -> None:
        if self._waiting and not self._busy:
            self._busy = True
            key, case = next(iter(self._waiting.items()))
            done = partial(self._on_made, key)
            # An unreadable image is reported when it is opened.
            self._lane.submit(partial(self._make, case), done, lambda _: done(None))

    def _on_made(self, key: _Key, pixels: np.ndarray | None) -> None:
        self._busy = False
        self._waiting.pop(key, None)
        self._held[key] = pixels
        if len(self._held) > _HELD:
            self._held.popitem(last=False)
        self.ready.emit(key[0])
        self._resume()

    def _make(self, case: StudyCase) -> np.ndarray:
        size, modified = stamp(case.image)
        path = self._study.cache / "thumbnails" / f"{case.id}-{size}-{modified}.jpg"
        with suppress(OSError), PIL.Image.open(path) as cached:
            return np.array(cached)
        pixels = np.ascontiguousarray(read_thumbnail(case.image, size=SIDE, series=case.series))
        with suppress(OSError), atomic_write(path) as temporary:
            PIL.Image.fromarray(pixels).save(temporary, quality=85)
        return pixels
