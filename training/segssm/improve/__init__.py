"""From a study's approved masks to a better model, which is adopted only after a comparison.

Only `scoring`, `drafting` and `work` need torch. The window reaches them through `job`.
"""
