"""Model files, preprocessing and prediction."""
