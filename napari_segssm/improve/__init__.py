"""The Improve tab: training on approved masks, the comparison, and the study's models."""
