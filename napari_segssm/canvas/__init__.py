"""The case as napari shows it: layers, orientation and the mouse."""
