from graphml.errors import InputError
from scoring.text import checked_text, without_cards

__all__ = ["StaleError", "checked_text", "without_cards"]


class StaleError(InputError):
    """What the person acted on has changed since they saw it."""
