"""Outside facts, which no transaction shows: those that analysts added, the filing form's, and the case's notes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from investigations.reports.fact_check.claim_extraction import extract_claims
from investigations.reports.fact_check.claims import Claim, Slots
from investigations.reports.fact_check.gazetteer import normalise
from investigations.reports.fact_check.lexicon import word_list
from investigations.reports.fact_check.named_entities import NameTagger
from investigations.reports.fact_check.quantities import Fit
from investigations.reports.fact_check.semantic_roles import OPPOSITE, assign_roles
from investigations.reports.fact_check.tokeniser import tokenise
from investigations.reports.fact_check.tokens import FACTS, MEASURES, Tag, Token, has_tag

_NUMBERS = (*MEASURES, Tag.NUMBER)
_CONTENT_WORDS = (Tag.WORD, Tag.VERB, Tag.CUE, Tag.STATUS, Tag.THING)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")  # as the form takes a date of birth
_IDLE = {"also", "our", "ther", "then", "all", "acti", "tran"}
_SAYING = word_list("told said stated reported claimed complained called phoned telephoned contacted notified informed")


@dataclass
class OutsideFact:
    id: str
    text: str
    names: NameTagger
    owner: int | None = None  # the entity whose particulars these are
    bare: bool = False  # a value from a form, with no words around it to agree with

    @cached_property
    def claims(self) -> list[Claim]:
        """Read only when needed: a form can hold ten thousand values."""
        claims = []
        for sentence in tokenise(self.text, self.names):
            assign_roles(sentence.tokens, self.names.index)
            claims += extract_claims(sentence.tokens)
        return claims

    @cached_property
    def letters(self) -> str:
        return normalise(self.text)

    @cached_property
    def facts(self) -> list[Token]:
        return [item for claim in self.claims for item in facts_in(claim.tokens)]

    def holds_name(self, name: Token) -> bool:
        if not (letters := normalise(name.value)) or letters not in self.letters:
            return False
        plain = " ".join(normalise(word) for word in re.split(r"[\W_]+", self.text))
        return bool(re.search(rf"(?<![a-z0-9]){'[^a-z0-9]*'.join(letters)}(?![a-z0-9])", plain))

    def is_about(self, parties: Iterable[Token]) -> bool:
        named = {party.id for token in parties for party in token.value}
        if not named or self.owner in named:
            return True
        ours = {party.id for token in self.facts if token.tag is Tag.PARTY for party in token.value}
        ours |= {self.owner} if self.owner else set()
        return not ours or bool(named & ours)


def facts_in(tokens: Iterable[Token]) -> list[Token]:
    return [item for token in tokens if token.tag in FACTS for item in [*token.items, *token.named]]


class OutsideFacts:
    def __init__(self, names: NameTagger) -> None:
        self.names, self.sheet = names, names.index.sheet

    @cached_property
    def statements(self) -> list[OutsideFact]:
        found = [OutsideFact(f"F{fact.id}", f"{fact.text}\n{fact.source}", self.names) for fact in self.sheet.facts]
        for number, each in enumerate(self.sheet.particulars, 1):
            texts = [*each.names, *each.details]
            found += [OutsideFact(f"D{number}", text, self.names, each.entity, bare=True) for text in texts]
        return found

    @cached_property
    def notes(self) -> list[OutsideFact]:
        """Working notes have no source, so they support nothing. They only explain where a figure is from."""
        texts = [(f"N{note.id}", f"{note.text}\n{note.author}") for note in self.sheet.notes]
        texts += [(f"R{review.alert}", review.reason) for review in self.sheet.reviews]
        return [OutsideFact(id, text, self.names) for id, text in texts]

    def quoting(self, sentence: str) -> OutsideFact | None:
        key = normalise(sentence)
        for each in [each for each in self.statements if key and key in each.letters]:
            sentences = re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n", each.text)
            if key in map(normalise, sentences) and _figures(sentence) in map(_figures, sentences):
                return each
        return None

    def naming(self, name: Token, parties: list[Token]) -> OutsideFact | None:
        named, letters = {party.id for token in parties for party in token.value}, normalise(name.value)
        holding = [each for each in self.statements if letters in each.letters]
        holding.sort(key=lambda each: each.bare and each.owner not in named)  # the party's own need no reading
        return next((each for each in holding if each.holds_name(name) and each.is_about(parties)), None)

    def converting(self, slots: Slots) -> OutsideFact | None:
        """The form's total in dollars, or its rate, if that is the amount of a claim about the whole case."""
        partial = has_tag(slots.values(), Tag.PARTY, Tag.PRONOUN, Tag.ROW)
        if "amount" not in slots or partial or ("status" in slots and slots["status"].value != "either"):
            return None
        forms = (each for each in self.statements if each.bare and each.owner is None)
        return next((each for each in forms if all(_among(t, each.facts, each) for t in slots["amount"].items)), None)

    def stating(self, claim: Claim, slots: Slots, among: list[OutsideFact]) -> OutsideFact | None:
        """A statement with the claim's facts, together and in the same roles, and some of its words."""
        facts = facts_in([*slots.values(), *(token for token in claim.tokens if token.tag is Tag.NUMBER)])
        parties = [token for token in facts if token.tag is Tag.PARTY]
        figures = [token for token in facts if token.tag is not Tag.PARTY]
        born = any(token.text in ("born", "birth", "dob") for token in claim.tokens)
        years = [str(t.value.first.year) for t in figures if t.tag is Tag.DATE and t.value.has_year]
        for statement in among:
            if statement.bare:
                dated = born and _DAY.fullmatch(statement.text) and all(year in statement.text for year in years)
                given = [each for each in statement.facts if each.tag is Tag.DATE] if dated else []
                if figures and all(_among(t, given, statement) for t in figures) and statement.is_about(parties):
                    return statement
                continue
            crowded = any(sum(t.tag is tag for t in statement.facts) > 1 for tag in (Tag.AMOUNT, Tag.DATE))
            by_claim = (facts_in([*each.tokens, *each.implied.values()]) for each in statement.claims)
            pools = by_claim if crowded else [statement.facts]
            together = any(all(_among(token, pool, statement) for token in figures) for pool in pools)
            has_all = together and all(_among(token, statement.facts, statement) for token in parties)
            if facts and has_all and _agrees(claim, slots, statement):
                return statement
        return None


def _figures(text: str) -> list[str]:
    return re.findall(r"[$€£]|\d+(?:[.,]\d+)*", text)


def _among(token: Token, pool: list[Token], statement: OutsideFact) -> bool:
    if token.tag is Tag.NAME:
        return statement.holds_name(token)
    return any(_same(token, other) for other in pool)


def _same(token: Token, other: Token) -> bool:
    ours, theirs = token.value, other.value
    if token.tag in _NUMBERS and other.tag in _NUMBERS:
        money = [each.tag is Tag.AMOUNT and bool(each.value.currencies) for each in (token, other)]
        alike = bool(ours.currencies & theirs.currencies) if all(money) else not any(money)
        return alike and (ours == theirs or (ours.fit(theirs.value) is Fit.YES and not ours.upper))
    if token.tag is not other.tag:
        return False
    if token.tag is Tag.DATE and not (ours.has_year and theirs.has_year):
        ends = (ours.first, theirs.first), (ours.last, theirs.last)
        return all((a.month, a.day) == (b.month, b.day) for a, b in ends)
    if token.tag is Tag.DATE:
        return bool((ours.first, ours.last, ours.offset) == (theirs.first, theirs.last, theirs.offset))
    return bool(ours & theirs if token.tag is Tag.PARTY else ours == theirs)


def _agrees(claim: Claim, slots: Slots, statement: OutsideFact) -> bool:
    theirs = [token for each in statement.claims for token in each.tokens]
    directed = [each for each in theirs if each.role in OPPOSITE]
    for token in slots.values():
        if token.role in OPPOSITE and token.tag in (Tag.PARTY, Tag.NAME):
            roles = {each.role for each in directed if each.tag is token.tag and _same_party(token, each)}
            if token.role not in roles and (roles or not _stems([claim.verb]) & _stems(theirs)):
                return False
    if claim.verb.value == "event" and not _stems([claim.verb]) & _stems(theirs):
        return False
    return bool(_stems(claim.tokens) & _stems(theirs))


def _same_party(token: Token, other: Token) -> bool:
    if token.tag is Tag.NAME:
        return normalise(token.value) in normalise(other.value)
    return any(_same(a, b) for a in token.items for b in other.items)


def _stems(tokens: Iterable[Token]) -> set[str]:
    found = set()
    for token in tokens:
        if token.tag in _CONTENT_WORDS and len(token.text) > 2:
            found.add("said" if token.text in _SAYING else token.text[:4].replace("loss", "lost"))
    return found - _IDLE
