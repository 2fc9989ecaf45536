"""Metrics, measurements and reports."""
