"""Tokens: the words, figures, names and phrases of a sentence. Positions count characters in the text."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from investigations.reports.fact_check.lexicon import KINDS

# The kinds of token beside the lexicon's, each with its value.
FACT_KINDS = {
    "party": "the parties that may be meant. A list of them is one token",
    "group": "the parties that a noun without a name may mean, as in 'three victims'",
    "row": "the places in the sheet of the transactions with this id",
    "logged": "the places among the sheet's events of those with this id",
    "amount": "a Quantity",
    "count": "a Quantity of transactions",
    "whole": "a Quantity of transactions, of which a part is told: 'two of the eight'",
    "duration": "a Quantity of seconds",
    "number": "a Quantity of anything else",
    "date": "a DateSpan",
    "time": "a TimeSpan",
    "reference": "a noun and a number, as in 'alert 3'",
    "detail": "the entities whose address or number this is on the filing form",
    "filer": "none",
    "code": "whether it is a way to reach someone. It is an identifier that the evidence lacks",
    "fault": "what is wrong with words that no reading can save",
    "verified": "the id of the record that bears these words out",
    "name": "a name that the evidence lacks",
    "noun": "the singular of a party's type or role",
    "word": "none: the checker doesn't know it",
}


@dataclass(eq=False, slots=True)
class Token:
    kind: str
    start: int
    end: int
    text: str  # in lower case
    value: Any = None
    vague: bool = False  # it says more than its kind and value do, so its sentence can't be supported
    listed: list["Token"] = field(default_factory=list)  # if it stands for a list, the items
    # Of a party or a group:
    nouns: tuple[str, ...] = ()  # what it is called
    number: "Token | None" = None  # how many it is said to be
    marks: frozenset[str] = frozenset()  # the kinds of the words that its phrase took in, and "plural"
    role: str = ""  # payer, payee or any

    @property
    def items(self) -> list["Token"]:
        return self.listed or [self]

    @property
    def is_identifier(self) -> bool:
        return "identifier" in self.marks


Tokens = list[Token]
NOTHING = Token("", 0, 0, "")


def at(tokens: list[Token], place: int) -> Token:
    return tokens[place] if 0 <= place < len(tokens) else NOTHING


def of_kind(tokens: Iterable[Token], *kinds: str) -> Tokens:
    """Each argument names one kind or, with spaces, several."""
    wanted = _named(kinds)
    return [token for token in tokens if token.kind in wanted]


@cache
def _named(kinds: tuple[str, ...]) -> set[str]:
    found = set(" ".join(kinds).split())
    if unknown := found - {*FACT_KINDS, *KINDS}:
        raise KeyError(unknown)
    return found


class Finding(Exception):
    """Why a claim is not proved, or why it is wrong, with the transactions nearest to it."""

    def __init__(self, token: Token, message: str = "", rows: frozenset[int] = frozenset()) -> None:
        self.token, self.message, self.rows = token, message or "The checker can't verify “{}”.", rows

    def told(self, sentence: str) -> str:
        """The message, with the token's own words for its “{}”."""
        return self.message.replace("“{}”", f"“{sentence[self.token.start : self.token.end]}”", 1).strip()


def require(holds: object, token: Token | None) -> None:
    if not holds:
        raise Finding(token or NOTHING)


class TokenSource:
    """A sentence from which tokens are taken. What is taken is blanked, so that no later pattern reads it again."""

    def __init__(self, text: str) -> None:
        self.text = self.remaining = text
        self.tokens: list[Token] = []

    def take(self, kind: str, start: int, end: int, value: Any = None, *, vague: bool = False) -> Token:
        token = Token(kind, start, end, self.text[start:end].lower(), value, vague)
        self.remaining = f"{self.remaining[:start]}{chr(0) * (end - start)}{self.remaining[end:]}"
        self.tokens.append(token)
        return token
