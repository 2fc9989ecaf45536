"""`python -m napari_segssm [PATH | --sample KIND]`, which is what `segssm gui` runs."""

import gc
import sys
from pathlib import Path

import napari

from napari_segssm.window import open_window

if __name__ == "__main__":
    viewer, workbench = open_window()
    if sys.argv[1:2] == ["--sample"]:
        viewer.open_sample("napari-segssm", sys.argv[2])
    elif sys.argv[1:]:
        workbench.open_paths([Path(path) for path in sys.argv[1:]])
    # Otherwise each full collection walks all of napari's objects, and the brush stutters.
    gc.freeze()
    napari.run()
