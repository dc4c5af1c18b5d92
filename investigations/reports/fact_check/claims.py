"""A claim: what a part of a sentence says of one set of transactions, as slots such as payer, date and amount."""

from dataclasses import dataclass, field

from investigations.reports.fact_check.grammar import OPPOSITE
from investigations.reports.fact_check.tokens import NOTHING, PARTIES, Token, TokenKind, at
from investigations.reports.fact_check.vocabulary import ROLE

Slots = dict[str, Token]
_KEYS = {
    TokenKind.ROW: "row",
    TokenKind.DATE: "date",
    TokenKind.TIME: "time",
    TokenKind.STATUS: "status",
    TokenKind.EXTREME: "extreme",
}
_KEYS |= {TokenKind.AMOUNT: "amount", TokenKind.COUNT: "count", TokenKind.DURATION: "duration"}
_DETAILS = ("amount", "sum", "value", "date", "time")
_DOCUMENTS = ("report", "case", "filing", "narrative", "sar")


@dataclass(eq=False)
class Claim:
    tokens: list[Token]
    own: Slots = field(default_factory=dict)
    firm: Slots = field(default_factory=dict)  # understood from the rest of the sentence
    loose: Slots = field(default_factory=dict)  # possibly understood; the claim may hold with or without each
    verb: Token = field(default_factory=lambda: NOTHING)
    subject: Token | None = None
    part: bool = False  # it is about some of the transactions of the claim before it

    @property
    def slots(self) -> Slots:
        return self.firm | self.own

    def says(self, *cues: str) -> bool:
        return any(token.means(TokenKind.CUE, *cues) for token in self.tokens)

    def has(self, kind: TokenKind, *values: str) -> bool:
        return any(token.kind is kind and (not values or token.value in values) for token in self.tokens)

    @property
    def refers_back(self) -> bool:
        """As "these payments", "the transfer", "of these" and "it" do."""
        for place, token in enumerate(self.tokens):
            after = at(self.tokens, place + 1)
            points = token.means(TokenKind.DETERMINER, "this") and after.kind is not TokenKind.PRONOUN
            if "anaphor" in token.marks or (points and after.text not in _DOCUMENTS):
                return True
            known = after.means(TokenKind.THING, "one") or after.text in (
                "money",
                "funds",
                "sender",
                "recipient",
                "payer",
                "payee",
            )
            if token.text == "the" and known and not {"amount", "row"} & self.own.keys():
                return True
        return self.elaborates

    @property
    def elaborates(self) -> bool:
        """Whether it adds one detail to the transaction just told: "the amount was $5", "this happened on Monday"."""
        first, second, third, *_ = [*(t for t in self.tokens if t.kind is not TokenKind.SEPARATOR), *[NOTHING] * 3]
        if first.text == "the" and (second.text in _DETAILS or ROLE.get(second.text) in OPPOSITE):
            return third.text in ("was", "is")
        return first.text in ("this", "it") and second.text in ("happened", "occurred", "took") and "date" in self.own


def key_of(token: Token) -> str:
    if "whole" in token.marks:
        return "whole"
    if token.kind not in PARTIES:
        return _KEYS.get(token.kind, "")
    if token.role in OPPOSITE and "form" not in token.marks:
        return token.role
    if token.kind is TokenKind.NAME:
        return ""
    if token.kind is TokenKind.GROUP or (token.role == "via" and token.kind is TokenKind.PRONOUN):
        return f"{token.role} {token.noun}"
    return f"via {min(party.type for party in token.value)}" if token.role == "via" else "any"


def is_party(key: str) -> bool:
    return key.startswith(("pay", "any", "via"))
