"""An alias that the released migration 0002 imports. The log is in `scoring.events.log`."""

from scoring.events.log import card_key_fingerprint

__all__ = ["card_key_fingerprint"]
