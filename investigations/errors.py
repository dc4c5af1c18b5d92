"""The error for an action on something that has changed since it was read."""

from graphml.errors import InputError


class StaleError(InputError):
    """A refusal, because what the person acted on has changed since they saw it."""
