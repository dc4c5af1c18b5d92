"""The one exception that is shown to users."""


class InputError(Exception):
    """Something the user can put right. The message names the cause and is shown without a traceback."""
