"""The tokeniser: a text becomes sentences, and every character of each that means anything becomes part of a token."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from investigations.reports.fact_check.dates import DateTagger
from investigations.reports.fact_check.lexicon import LEXICON, VERBS_AFTER_TO, word_list
from investigations.reports.fact_check.named_entities import NameTagger
from investigations.reports.fact_check.patterns import RANK, Pattern
from investigations.reports.fact_check.quantities import take_amounts, take_numbers
from investigations.reports.fact_check.tokens import Token, Tokens, TokenSource, at, of_kind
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
_LONGEST_PHRASE = 5
_ALL_OF = Pattern("[number payments noun of the its]")
# Words whose kind their neighbours tell: a pattern from the token before, the kind, and whether that is vague.
_BY_NEIGHBOURS = [
    (word_list(words), Pattern(around), kind, vague)
    for words, around, kind, vague in [
        (" ".join(VERBS_AFTER_TO), "to", "", False),
        ("that", ". . of", "payment", True),
        ("that", "party . (?![payment noun money activity])", "which", False),
        ("that", ". . (?![payment noun money activity])", "which", True),
        ("her", ". . (?:[amount a on date comma] | $)", "he", False),
        ("one", f"{RANK} | . . of amount", "payment", False),
        ("out_of", "number . [number the]", "of", False),
        ("came_to", ". . (?!amount)", "reach", True),
        ("separate different distinct", "[^number]", "word", False),
        ("suspicious reported recorded", ". . (?![payment payments activity])", "word", False),
        ("pending", ". . [a the review word other]", "word", False),
    ]
]


@dataclass(frozen=True)
class Sentence:
    start: int
    end: int
    text: str
    tokens: list[Token] | None  # placed in `text`; None if the sentence is too long to read


def tokenise(text: str, names: NameTagger) -> Iterator[Sentence]:
    plain, index = text.translate(_PLAIN), names.index
    known = list(names.gazetteer.find(plain))
    starts = [start for start, _, _ in known]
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
        DateTagger(source, index.named_days, index.zone_names).take()
        take_amounts(source, index.currencies)
        names.take_codes(source)
        take_numbers(source)
        tokens = sorted([*source.tokens, *_words(source.remaining, index.nouns)], key=lambda token: token.start)
        for token in of_kind(tokens, "date"):
            token.kind, token.value = ("fault", token.value.fault) if token.value.fault else ("date", token.value)
        tokens = _join_names(_disambiguate(tokens), source.text)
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
            marks = frozenset([] if nouns[phrase] == phrase else ["plural"])
            yield Token("noun", start, end, phrase, nouns[phrase], marks=marks)
        else:
            kind, vague = LEXICON.get(phrase, ("word", False))
            yield Token(kind, start, end, phrase, vague=vague)


def _disambiguate(tokens: Tokens) -> Tokens:
    result: Tokens = []
    for place, token in enumerate(tokens):
        if token.text == "in all" and _ALL_OF.match(tokens[place + 1 : place + 2]):
            result.append(Token("on", token.start, token.start + 2, "in"))
            token = Token("all", token.start + 3, token.end, "all")
        around = [*([Token("comma", 0, 0, ""), *result][-1:]), *tokens[place : place + 3]]
        for words, pattern, kind, vague in _BY_NEIGHBOURS:
            if token.text in words and pattern.match(around):
                token.kind, token.vague = kind or VERBS_AFTER_TO[token.text], vague or token.vague
                break
        result.append(token)
    return result


def _join_names(tokens: Tokens, text: str) -> Tokens:
    """Unknown words with a capital letter are names. Victor Hale is not the evidence's Viktor Hale, but Mr Hale is."""
    result: Tokens = []
    for token in tokens:
        before = at(result, len(result) - 1)
        if token.kind == "word" and text[token.start].isupper() and not text.isupper() and result:
            token.kind = "name"
        if token.kind in ("name", "party") and before.text in ("mr", "mrs", "ms"):
            result.pop()
        elif text[before.end : token.start] == " " and _is_piece(token, text) and _is_piece(before, text):
            token = Token("name", result.pop().start, token.end, text[before.start : token.end].lower())
        result.append(token)
    return result


def _is_piece(token: Token, text: str) -> bool:
    return token.kind == "name" or "part" in token.marks or (token.kind == "word" and text[token.start].isupper())
