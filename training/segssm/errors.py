"""The one exception that users are meant to read."""


class InputError(Exception):
    """Something the user supplied cannot be used. The message names it and the cause."""
