"""A claim: what a part of a sentence says of one set of transactions, as slots such as payer, date and amount."""

from dataclasses import dataclass, field

from investigations.reports.fact_check.lexicon import ROLE
from investigations.reports.fact_check.semantic_roles import OPPOSITE
from investigations.reports.fact_check.tokens import NOTHING, PARTIES, Tag, Token, at

Slots = dict[str, Token]
_NAMED_SLOTS = (Tag.ROW, Tag.DATE, Tag.TIME, Tag.STATUS, Tag.EXTREME, Tag.AMOUNT, Tag.COUNT, Tag.DURATION)
_KNOWN = ("money", "funds", "sender", "recipient", "payer", "payee")  # after "the"
_DETAILS = ("amount", "sum", "value", "date", "time")
_DOCUMENTS = ("report", "case", "filing", "narrative", "sar")


@dataclass(eq=False)
class Claim:
    """A clause's slots, by key: payer, payee, any, via, row, date, time, status, extreme, amount, count, duration."""

    tokens: list[Token]
    stated: Slots = field(default_factory=dict)
    implied: Slots = field(default_factory=dict)  # understood from the rest of the sentence
    optional: Slots = field(default_factory=dict)  # possibly understood; the claim may hold with or without each
    verb: Token = field(default_factory=lambda: NOTHING)
    subject: Token | None = None
    part: bool = False  # it is about some of the transactions of the claim before it

    @property
    def slots(self) -> Slots:
        return self.implied | self.stated

    def has_cue(self, *cues: str) -> bool:
        return any(token.means(Tag.CUE, *cues) for token in self.tokens)

    def has(self, tag: Tag, *values: str) -> bool:
        return any(token.tag is tag and (not values or token.value in values) for token in self.tokens)

    @property
    def refers_back(self) -> bool:
        """Whether it refers to earlier transactions, as "these payments", "the transfer", "of these" and "it" do."""
        for place, token in enumerate(self.tokens):
            after = at(self.tokens, place + 1)
            points = token.means(Tag.DETERMINER, "this") and after.tag is not Tag.PRONOUN
            if "anaphor" in token.marks or (points and after.text not in _DOCUMENTS):
                return True
            known = after.means(Tag.THING, "one") or after.text in _KNOWN
            if token.text == "the" and known and not {"amount", "row"} & self.stated.keys():
                return True
        return self.elaborates

    @property
    def elaborates(self) -> bool:
        """Whether it adds one detail to the transaction just told: "the amount was $5", "this happened on Monday"."""
        first, second, third, *_ = [*(t for t in self.tokens if t.tag is not Tag.SEPARATOR), *[NOTHING] * 3]
        if first.text == "the" and (second.text in _DETAILS or ROLE.get(second.text) in OPPOSITE):
            return third.text in ("was", "is")
        return (
            first.text in ("this", "it") and second.text in ("happened", "occurred", "took") and "date" in self.stated
        )


def key_of(token: Token) -> str:
    """The slot that a token fills, or nothing."""
    if "whole" in token.marks:
        return "whole"
    if token.tag not in PARTIES:
        return token.tag.name.lower() if token.tag in _NAMED_SLOTS else ""
    if token.role in OPPOSITE and "form" not in token.marks:
        return token.role
    if token.tag is Tag.NAME:
        return ""
    if token.tag is Tag.GROUP or (token.role == "via" and token.tag is Tag.PRONOUN):
        return f"{token.role} {token.noun}"
    return f"via {min(party.type for party in token.value)}" if token.role == "via" else "any"


def is_party(key: str) -> bool:
    return key.startswith(("pay", "any", "via"))
