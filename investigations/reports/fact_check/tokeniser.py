"""The tokeniser: a text becomes sentences, and every character of each that means anything becomes part of a token."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from investigations.reports.fact_check.dates import DateTagger
from investigations.reports.fact_check.lexicon import LEXICON, VERBS_AFTER_TO
from investigations.reports.fact_check.named_entities import NameTagger
from investigations.reports.fact_check.patterns import RANKS
from investigations.reports.fact_check.quantities import take_amounts, take_numbers
from investigations.reports.fact_check.tokens import Token, TokenSource, at, of_kind
from investigations.reports.narrative_text import sentence_spans

LONGEST_SENTENCE = 2500  # in characters. With MOST_TOKENS it keeps the time for a text in proportion to its length
MOST_TOKENS = 150
# One character for one, so that positions hold.
_PLAIN = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "“": '"', "”": '"', "\t": " ", "\r": " ", "\0": " ", "—": "-"}
    | dict.fromkeys("\u00a0\u2009\u202f\u200b", " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | {chr(0xFF10 + digit): str(digit) for digit in range(10)}
)
_PIECE = re.compile(r"(?i)[^\W_]+n't|'s\b|[^\W_]+(?:-[^\W_]+)*|->|(?<=[s\0])'(?= )|[^\s\0.\"'#]")
_BULLET = re.compile(r"(?:\(?\d{1,2}[.)]|[-*•]) +(?![•\d]{4}\b)")
_LAW = re.compile(r"(?:\b\d\d ?(?:U\.?S\.?C|C\.?F\.?R)\b\.?(?: §)?|\b(?:Section|Title|Form)|§) ?\d[\d.]*(?:\(\w+\))*")
_LONGEST_PHRASE = 4


@dataclass(frozen=True)
class Sentence:
    start: int
    end: int
    text: str
    tokens: list[Token] | None  # placed in `text`; None if the sentence is too long to read


def tokenise(text: str, names: NameTagger) -> Iterator[Sentence]:
    plain, index = text.translate(_PLAIN), names.index
    known = list(names.gazetteer.find(plain))
    starts, zones = (
        [start for start, _, _ in known],
        {entry.time.astimezone(index.zone).tzname() or "" for entry in index.entries},
    )
    for start, end in sentence_spans(text, [(first, last) for first, last, _ in known]):
        if end - start > LONGEST_SENTENCE:
            yield Sentence(start, end, text[start:end], None)
            continue
        source = TokenSource(plain[start:end])
        if bullet := _BULLET.match(source.text):
            source.remaining = " " * bullet.end() + source.text[bullet.end() :]
        inside = known[bisect_left(starts, start) : bisect_left(starts, end)]
        names.take(source, [(first - start, last - start, each) for first, last, each in inside if last <= end])
        for found in _LAW.finditer(source.remaining):
            source.take("word", *found.span())
        DateTagger(source, index.by_day, zones).take()
        take_amounts(source, index.currencies)
        names.take_codes(source)
        take_numbers(source)
        tokens = sorted([*source.tokens, *_words(source.remaining, index.nouns)], key=lambda token: token.start)
        for token in of_kind(tokens, "date"):
            token.kind, token.value = ("fault", token.value.fault) if token.value.fault else ("date", token.value)
        tokens = _disambiguate(tokens, source.text)
        yield Sentence(start, end, text[start:end], tokens if len(tokens) <= MOST_TOKENS else None)


def _words(text: str, nouns: dict[str, str]) -> Iterator[Token]:
    pieces, place = list(_PIECE.finditer(text)), 0
    while place < len(pieces):
        start = pieces[place].start()
        for length in range(min(_LONGEST_PHRASE, len(pieces) - place), 0, -1):
            end = pieces[place + length - 1].end()
            if (phrase := text[start:end].lower().replace("→", "->")) in nouns or phrase in LEXICON:
                break
        place += length
        if phrase in nouns:
            yield Token(
                "noun", start, end, phrase, nouns[phrase], marks=frozenset(["plural"] * (nouns[phrase] != phrase))
            )
        else:
            kind, vague = LEXICON.get(phrase, ("word", False))
            yield Token(kind, start, end, phrase, vague=vague)


def _disambiguate(tokens: list[Token], text: str) -> list[Token]:
    """Words whose neighbours tell their kind, and words with a capital letter, which make a name."""
    result: list[Token] = []
    for place, token in enumerate(tokens):
        before, after = at(result, len(result) - 1), at(tokens, place + 1)
        if token.text in VERBS_AFTER_TO and before.kind == "to":
            token.kind = VERBS_AFTER_TO[token.text]
        elif token.text == "in all" and after.kind in ("number", "payments", "noun", "of", "the", "its"):
            result.append(Token("on", token.start, token.start + 2, "in"))
            token = Token("all", token.start + 3, token.end, "all")
        elif token.text == "that" and after.kind == "of":
            token.kind, token.vague = "payment", True
        elif token.text == "that" and after.kind not in ("payment", "noun", "money", "activity"):
            token.kind, token.vague = "which", before.kind != "party"
        elif token.text == "her" and after.kind in ("amount", "a", "on", "date", "comma", ""):
            token.kind = "he"
        elif token.text == "one" and (
            before.kind in RANKS or (after.kind == "of" and at(tokens, place + 2).kind == "amount")
        ):
            token.kind = "payment"
        elif token.text in ("came to", "out of") and after.kind != "amount":
            is_part = before.kind == "number" and after.kind in ("number", "the")  # "two out of five"
            token.kind, token.vague = (
                ("of", False) if is_part else ("from", False) if token.kind == "from" else ("reach", True)
            )
        elif (
            (token.text in ("separate", "different", "distinct") and before.kind != "number")
            or (
                token.text in ("suspicious", "reported", "recorded")
                and after.kind not in ("payment", "payments", "activity")
            )
            or (token.kind == "pending" and after.kind in ("a", "the", "review", "word", "other"))
        ):
            token.kind = "word"
        elif token.kind == "word" and text[token.start].isupper() and not text.isupper() and place:
            token.kind = "name"
        touching = text[before.end : token.start] == " "
        if touching and token.kind in ("name", "party") and _is_piece(token, text) and _is_piece(before, text):
            # "Victor Hale" is not the Viktor Hale of the evidence, but "Mr Hale" is.
            if before.text not in ("mr", "mrs", "ms"):
                token = Token("name", before.start, token.end, text[before.start : token.end].lower())
            result.pop()
        elif token.kind == "party" and before.text in ("mr", "mrs", "ms"):
            result.pop()
        result.append(token)
    return result


def _is_piece(token: Token, text: str) -> bool:
    return token.kind == "name" or "part" in token.marks or (token.kind == "word" and text[token.start].isupper())
