"""H-vmunet (Wu, Liu, Liang and Chang, Neurocomputing 2025)."""
