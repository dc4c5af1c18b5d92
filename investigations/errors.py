from graphml.errors import InputError


class StaleError(InputError):
    """What the person acted on has changed since they saw it."""
