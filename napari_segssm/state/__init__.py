"""What the workbench knows and does, free of Qt and napari."""
