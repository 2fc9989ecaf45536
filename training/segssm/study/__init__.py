"""Cases, mask revisions and review state. Needs no torch."""
