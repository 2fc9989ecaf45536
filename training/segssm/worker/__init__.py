"""A warm child process that holds torch and the model, so that the window never does.

`client` runs in the window and needs no torch; `__main__` runs in the child, and serves either
`tasks` or `assist_tasks`.
"""
