"""Regular expressions over the kinds of a sentence's tokens, in which its grammar is written."""

import re
from collections.abc import Callable, Iterable

from investigations.reports.fact_check.lexicon import KINDS
from investigations.reports.fact_check.tokens import FACT_KINDS, Tokens

_SYMBOLS = {kind: chr(0xE000 + number) for number, kind in enumerate([*FACT_KINDS, *KINDS])}

# Classes of kinds, for patterns and for `in`.
PAYING = ("pay", "forward", "make", "buy")
MOVING = (*PAYING, "receive", "charge", "go", "reach", "leave")
SHARING = ("use", "share", "link")
VERBS = (*MOVING, *SHARING, "occur", "range", "concern", "begin", "end", "act", "event", "review", "files")
STATUSES = ("done", "tried", "failed", "pending", "unfinished", "either")
RANKS = ("first", "last", "largest", "smallest")
THINGS = ("payment", "payments", "money", "activity")
MENTIONS = ("party", "group", "name", "he")
PREPOSITIONS = ("from", "to", "by", "of", "for", "on", "at", "with", "as", "between")
VERB, STATUS, RANK, THING, PREPOSITION = (
    f"[{' '.join(each)}]" for each in (VERBS, STATUSES, RANKS, THINGS, PREPOSITIONS)
)


class Pattern:
    """Such as "party be? [pay receive]". Each lower-case word stands for one token of that kind."""

    def __init__(self, text: str) -> None:
        self.regex = re.compile(re.sub(r"[a-z]+|\s", lambda word: _SYMBOLS[word[0]] if word[0].strip() else "", text))

    def search(self, tokens: Tokens) -> re.Match[str] | None:
        return self.regex.search(_symbols(tokens))

    def match(self, tokens: Tokens) -> re.Match[str] | None:
        return self.regex.match(_symbols(tokens))


Rule = tuple[Pattern, Callable[[Tokens], Tokens]]


def rewrite(tokens: Tokens, rules: Iterable[Rule]) -> Tokens:
    """Rule by rule, each match of its pattern is replaced with what its function makes of the tokens."""
    for pattern, build in rules:
        for found in reversed(list(pattern.regex.finditer(_symbols(tokens)))):
            tokens = [*tokens[: found.start()], *build(tokens[found.start() : found.end()]), *tokens[found.end() :]]
    return tokens


def _symbols(tokens: Tokens) -> str:
    return "".join(_SYMBOLS[token.kind] for token in tokens)
