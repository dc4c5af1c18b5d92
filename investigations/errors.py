"""The error for an action on something that has changed since it was read."""

from scoring.errors import StaleError as StaleError
