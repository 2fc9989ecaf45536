"""The dock: one panel or control per file."""
