"""A mistake in an expression, with its place and what may have been meant."""

import difflib
from collections.abc import Iterable

from graphml.data.canonical_names import masked_whole
from graphml.errors import InputError


class ExpressionError(InputError):
    """The message has all of it, and the fields let an editor mark and mend the place."""

    def __init__(self, problem: str, start: int, end: int, suggestion: str | None = None) -> None:
        self.problem, self.start, self.end = masked_whole(problem), start, end  # in characters, from 0
        # To put in place of text[start:end]. One with a card number in it is left out.
        self.suggestion = suggestion if suggestion and masked_whole(suggestion) == suggestion else None
        hint = f" Did you mean `{self.suggestion}`?" if self.suggestion else ""
        super().__init__(f"At character {start + 1}: {self.problem}{hint}")


class Unmatchable(InputError):
    """A typed value that no row could have."""

    def __init__(self, problem: str, value: str | None = None, clause: str | None = None) -> None:
        super().__init__(problem)
        self.value, self.clause = value, clause  # what may be meant: another value, or another whole test


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_folded = {choice.casefold(): choice for choice in choices}
    found = difflib.get_close_matches(word[:200].casefold(), by_folded, 1, 0.65)
    return by_folded[found[0]] if found else None
