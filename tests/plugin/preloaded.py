"""Imported once by the process that the killed windows are forked from, to start them sooner."""

from importlib import import_module

from napari_segssm.canvas.mask_layer import warm_up

for name in ("napari.qt", "scipy.spatial", "tests.plugin.killing", "tests.plugin.user"):
    import_module(name)
warm_up()
