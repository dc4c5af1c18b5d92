"""Tokens and their tags: the words, figures and names of a sentence. Positions count characters in the text."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any


class Tag(Enum):
    # Facts, each with the type of its value.
    PARTY = auto()  # frozenset[Party]: those that go by this name
    ROW = auto()  # int: a transaction's place in the sheet
    AMOUNT = auto()  # Quantity
    COUNT = auto()  # Quantity, of transactions
    GROUP = auto()  # Quantity, of parties
    DURATION = auto()  # Quantity
    NUMBER = auto()  # Quantity, of something that transactions don't show
    DATE = auto()  # DateSpan
    TIME = auto()  # TimeSpan
    REFERENCE = auto()  # (str, int), such as ("alert", 3)
    NAME = auto()  # str: a name or identifier that no transaction has
    # Grammar.
    PRONOUN = auto()
    VERB = auto()
    AUXILIARY = auto()
    STATUS = auto()
    EXTREME = auto()
    NOUN = auto()  # for a party: its type or role
    THING = auto()  # a noun for transactions
    PREPOSITION = auto()
    DETERMINER = auto()
    SEPARATOR = auto()
    CUE = auto()
    WORD = auto()


PARTIES = (Tag.PARTY, Tag.GROUP, Tag.PRONOUN, Tag.NAME)
MEASURES = (Tag.AMOUNT, Tag.COUNT, Tag.GROUP, Tag.DURATION)
FACTS = (*MEASURES, Tag.PARTY, Tag.ROW, Tag.NUMBER, Tag.DATE, Tag.TIME, Tag.REFERENCE, Tag.NAME)
UNFINISHED = "unfinished"  # marks a status such as "not completed", which fits pending payments as well as attempts


@dataclass(eq=False, slots=True)
class Token:
    tag: Tag
    start: int
    end: int
    text: str  # in lower case
    value: Any = None
    noun: str = ""  # what it is called, or what it counts
    role: str = ""  # of a party: payer, payee, via (an identifier) or any
    marks: set[str] = field(default_factory=set)  # what later stages note, such as "plural", "passive" or "subject"
    listed: list["Token"] = field(default_factory=list)  # if it stands for a list, all of the list
    named: list["Token"] = field(default_factory=list)  # of a group, the members that the text names

    @property
    def items(self) -> list["Token"]:
        return self.listed or [self]

    def means(self, tag: Tag, *values: str) -> bool:
        return self.tag is tag and self.value in values

    def is_date(self, *forms: str) -> bool:
        return self.tag is Tag.DATE and self.value.form in forms


NOTHING = Token(Tag.WORD, 0, 0, "")


def at(tokens: list[Token], place: int) -> Token:
    return tokens[place] if 0 <= place < len(tokens) else NOTHING


def from_end(tokens: list[Token], back: int = 1) -> Token:
    return at(tokens, len(tokens) - back)


def has_tag(tokens: Iterable[Token], *tags: Tag) -> bool:
    return any(token.tag in tags for token in tokens)


@dataclass(frozen=True)
class Finding:
    """Something wrong in a sentence or, if it is only a doubt, something that code can't settle."""

    token: Token
    message: str
    doubt: bool = False


class TokenSource:
    """Text from which tokens are taken. What is taken is blanked, so that no later pattern reads it again."""

    def __init__(self, text: str) -> None:
        self.text = self.remaining = text
        self.tokens: list[Token] = []

    def take(self, tag: Tag, start: int, end: int, value: Any = None, noun: str = "") -> Token:
        token = Token(tag, start, end, self.text[start:end].lower(), value, noun)
        self.remaining = f"{self.remaining[:start]}{chr(0) * (end - start)}{self.remaining[end:]}"
        self.tokens.append(token)
        return token
