"""Photos, scans, masks and dataset folders. Needs no torch."""
