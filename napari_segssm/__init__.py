"""Annotate medical images in napari, with a model in the loop."""
