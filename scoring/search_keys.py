"""Search keys: ids without their case, spaces and punctuation. They are indexed, so a search needn't scan."""

import string
from typing import Any

from django.db import models

# Indexes are built on these: a change needs a migration that rebuilds them.
IGNORED = " -_.,/#:+()|"
CARD = "card"  # a hashed card's key is this and its last four digits

_FOLDING = str.maketrans(string.ascii_uppercase, string.ascii_lowercase, IGNORED)


def search_key(text: str) -> str:
    """What `SearchKey` gives for any text but a hashed card. Like SQLite, it folds the case of ASCII alone."""
    return text.translate(_FOLDING)


class SearchKey(models.Func):
    """A search key in SQL. Its characters are written out, since no index serves an expression with parameters."""

    arity = 1
    output_field = models.TextField()
    _of_card = f"CASE WHEN substr({{0}}, 1, 5) = 'card:' THEN '{CARD}' || substr({{0}}, 31) ELSE {{1}} END"

    def as_sqlite(self, compiler: Any, connection: Any, **extra: object) -> tuple[str, tuple[()]]:
        column = stripped = compiler.compile(self.source_expressions[0])[0]
        for character in IGNORED:
            stripped = f"replace({stripped}, '{character}', '')"
        return f"({self._of_card.format(column, f'lower({stripped})')})", ()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: object) -> tuple[str, tuple[()]]:
        column = compiler.compile(self.source_expressions[0])[0]
        folded = f"""lower(translate({column}, '{IGNORED}', '') COLLATE "C")"""
        # Only in the order of bytes do all keys with one prefix lie together.
        return f'(({self._of_card.format(column, folded)}) COLLATE "C")', ()
