"""The errors and warnings that users are meant to read."""


class InputError(Exception):
    """Something the user supplied cannot be used. The message names it and the cause."""


class InputWarning(UserWarning):
    """Input was usable, but only under an assumption that the user should check."""
