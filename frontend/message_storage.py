"""The storage of messages for the next page, which may quote what was typed."""

from django.contrib.messages.storage.fallback import FallbackStorage

from scoring.typed_text import without_cards


class MaskedStorage(FallbackStorage):
    """Masks card numbers, since a message waits in a cookie or in the session."""

    def add(self, level: int, message: str, extra_tags: str | None = "") -> None:
        super().add(level, without_cards(str(message)), extra_tags)
