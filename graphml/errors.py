"""The one exception that is shown to users."""


class InputError(Exception):
    """An error that the user can put right. The message names the cause and is shown without a traceback."""
