"""Fast operators, each beside its plain PyTorch reference."""
