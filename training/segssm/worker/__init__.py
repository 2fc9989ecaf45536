"""A warm child process that holds torch and the model, so that the window never does.

`client` runs in the window and needs no torch; `__main__` and `tasks` run in the child.
"""
