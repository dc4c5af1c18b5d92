"""Reads a text into sentences of tokens."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from investigations.reports.fact_check.dates import DateReader
from investigations.reports.fact_check.names import Names
from investigations.reports.fact_check.phrases import join_phrases
from investigations.reports.fact_check.quantities import take_amounts, take_numbers
from investigations.reports.fact_check.tokens import UNFINISHED, Finding, Token, TokenKind, TokenSource, at
from investigations.reports.fact_check.vocabulary import MEANINGS, ROLE, VERBS_AFTER_TO
from investigations.reports.narrative_text import sentence_spans

# One character for one, so that positions hold.
_PLAIN = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "“": '"', "”": '"', "\t": " ", "\r": " ", "\0": " "}
    | dict.fromkeys("\u00a0\u2009\u202f\u200b", " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | {chr(0xFF10 + digit): str(digit) for digit in range(10)}
)
_PIECE = re.compile(r"(?i)[^\W_]+n't|'s\b|(?<=s)'|[^\W_]+(?:-[^\W_]+)*|->|[→—,;:()\[\]&|-]")
_BULLET = re.compile(r"(?m)^ *(?:\(?\d{1,2}[.)]|[-*•]) +(?![•\d]{4})|^ *[-*•] ")
_LAW = re.compile(
    r"(?:\b\d\d ?(?:U\.?S\.?C|C\.?F\.?R)\b\.?(?: §| [Pp]art| [Ss]ection)?|\b(?:Section|Title|Form)|§+)"
    r" ?\d{1,4}(?:\.\d+)?(?:\(\w{1,3}\))*(?![\w,]\d)"
)
_SAME_AS = {"→": "->", "—": "-"}
_LONGEST_PHRASE = 4
_ARRIVING = ("arrived", "arrive", "landed", "posted", "processed", "authorised", "authorized", "honoured", "honored")
_ACCOUNTING = (
    TokenKind.THING,
    TokenKind.PARTY,
    TokenKind.CUE,
    TokenKind.PRONOUN,
    TokenKind.SEPARATOR,
)  # before "account for" as a verb


@dataclass
class TokenisedSentence:
    start: int
    end: int
    tokens: list[Token]
    findings: list[Finding] = field(default_factory=list)


def tokenise(text: str, names: Names) -> list[TokenisedSentence]:
    index, page = names.index, TokenSource(text.translate(_PLAIN))
    zone = rf"\b{re.escape(index.sheet.timezone)}\b(?= time)"
    page.left = re.sub(zone, _blank, _BULLET.sub(_blank, page.left))
    names.take(page)
    for found in _LAW.finditer(page.left):
        page.take(TokenKind.CUE, *found.span(), "law")
    DateReader(page, index.distinct_days).take()
    take_amounts(page, index.currencies)
    names.take_codes(page)
    take_numbers(page)
    facts = sorted(page.tokens, key=lambda token: token.start)
    sentences = []
    for start, end in sentence_spans(text, [(token.start, token.end) for token in facts]):
        tokens = [token for token in facts if start <= token.start < end]
        tokens += _words(page.left, start, end, index.nouns)
        tokens.sort(key=lambda token: token.start)
        _settle_words(tokens)
        sentence = TokenisedSentence(start, end, names.mark_unknown(tokens, page.text))
        sentence.tokens = join_phrases(sentence.tokens, index, sentence.findings)
        sentences.append(sentence)
    return sentences


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _words(text: str, start: int, end: int, nouns: dict[str, str]) -> Iterator[Token]:
    pieces, place = list(_PIECE.finditer(text, start, end)), 0
    while place < len(pieces):
        first = pieces[place].start()
        for length in range(min(_LONGEST_PHRASE, len(pieces) - place), 0, -1):
            last = pieces[place + length - 1].end()
            phrase = text[first:last].lower()
            phrase = _SAME_AS.get(phrase, phrase)
            if phrase in nouns or phrase in MEANINGS:
                break
        place += length
        if phrase in nouns:
            token = Token(TokenKind.NOUN, first, last, phrase, noun=nouns[phrase])
            token.marks |= {"plural"} if phrase != token.noun else set()
            yield token
        elif phrase != "-" or text[first - 1 : first] == " " or text[first] == "—":
            kind, value = MEANINGS.get(phrase) or _compound(phrase)
            yield Token(kind, first, last, phrase, value)


def _compound(word: str) -> tuple[TokenKind, str | None]:
    """ "Lowest-value" and "single-largest" rank as "lowest" and "largest" do, and "second-largest" in another way."""
    parts = [MEANINGS.get(part, (TokenKind.WORD, None)) for part in word.split("-")]
    if not (ranks := [each for each in parts if each[0] is TokenKind.EXTREME and each[1] in ("largest", "smallest")]):
        return TokenKind.WORD, None
    return ranks[0] if re.search("value|amount|dollar|single", word) else (TokenKind.CUE, "vague")


def _settle_words(tokens: list[Token]) -> None:
    """Words whose meaning depends on their neighbours."""
    for place, token in enumerate(tokens):
        before, after = at(tokens, place - 1), at(tokens, place + 1)
        if before.text in ("to", "not") and token.text in VERBS_AFTER_TO:
            token.kind, token.value = TokenKind.VERB, VERBS_AFTER_TO[token.text]
        if token.kind is TokenKind.VERB and before.text == "to":
            before.kind = TokenKind.WORD
            token.marks.add("infinitive")
        if token.kind is TokenKind.VERB and token.text in ROLE and after.kind is TokenKind.NOUN:
            token.kind, token.noun = TokenKind.NOUN, token.text
        elif token.kind is TokenKind.VERB and before.text in ("the", "a", "one") and after.kind is TokenKind.NOUN:
            token.kind = TokenKind.WORD  # "a shared device"
            token.marks.add("adjective")
        elif token.text in ("account", "accounts") and after.text == "for" and before.kind in _ACCOUNTING:
            token.kind, token.value, token.noun = TokenKind.VERB, "use", ""
        elif (
            token.text == "out of"
            and before.kind is TokenKind.NUMBER
            and TokenKind.NUMBER in (after.kind, at(tokens, place + 2).kind)
        ):
            token.text, token.value = "of", "with"
        elif token.text == "as" and after.text == "did":
            token.kind, token.value = TokenKind.SEPARATOR, "but"
        elif token.text == "took" and after.text in ("place", "part"):
            token.kind, token.value = TokenKind.AUXILIARY, "have"
        elif token.text == "that" and (
            after.kind in (TokenKind.NOUN, TokenKind.THING) or after.text in ("same", "sum", "total")
        ):
            speech = before.kind in (TokenKind.VERB, TokenKind.WORD) and not before.means(TokenKind.VERB, "pay", "use")
            if not speech and at(tokens, place + 2).kind is not TokenKind.PARTY:
                token.kind, token.value = TokenKind.DETERMINER, "this"
        elif token.text == "came" and after.text == "to" and at(tokens, place + 2).kind is not TokenKind.PARTY:
            total = at(tokens, place + 2).kind is TokenKind.AMOUNT
            token.kind, token.value = (TokenKind.CUE, "total") if total else (TokenKind.AUXILIARY, "have")
        elif (
            token.text == "not"
            and before.kind is TokenKind.AUXILIARY
            and (not after.text or after.kind is TokenKind.SEPARATOR)
        ):
            if said := next((each for each in tokens[:place] if each.means(TokenKind.STATUS, "completed")), None):
                token.kind, token.value = said.kind, "attempted"  # "five went through, and two did not"
                token.marks.add(UNFINISHED)
        elif token.text == "there" and before.text == "from":
            token.kind, token.value = TokenKind.PRONOUN, "latter"
        elif token.text == "following" and before.text == "the":
            token.kind = TokenKind.WORD
        elif token.text == "once" and (after.kind not in (TokenKind.PARTY, TokenKind.NOUN, TokenKind.DETERMINER)):
            token.kind, token.value = TokenKind.CUE, "once"
        elif token.means(TokenKind.CUE, "not") and after.text in _ARRIVING:
            token.kind, token.value = TokenKind.STATUS, "attempted"
            token.marks.update([] if after.text.startswith("auth") else [UNFINISHED])
            after.kind = TokenKind.WORD if after.text.startswith("auth") else after.kind
        elif token.text == "pending" and _is_preposition(before, after):
            token.kind = TokenKind.WORD
        elif token.text in ("incomplete", "uncompleted", "unsettled"):
            token.marks.add(UNFINISHED)
        elif token.text == "denied" and before.kind is TokenKind.AUXILIARY:
            token.kind, token.value = TokenKind.STATUS, "attempted"
        elif token.means(TokenKind.STATUS, "completed", "attempted"):
            denial = next((t for t in tokens[max(0, place - 3) : place] if t.means(TokenKind.CUE, "not")), None)
            if denial and any(each.text == "would" for each in tokens[:place]):
                denial.kind = TokenKind.WORD  # "would have arrived had it not been declined"
            elif denial or (before.text == "to" and at(tokens, place - 2).text == "failed"):
                token.value = "attempted" if token.value == "completed" else "completed"
                token.marks.update([UNFINISHED] if denial and token.value == "attempted" else [])
                (denial or before).kind = TokenKind.WORD


def _is_preposition(before: Token, after: Token) -> bool:
    """As in "frozen pending a review"."""
    said_of_something = before.kind is TokenKind.AUXILIARY or before.text in ("still", "remain", "remains", "remained")
    return (
        not said_of_something
        and after.kind in (TokenKind.WORD, TokenKind.DETERMINER, TokenKind.NOUN)
        and bool(after.text)
    )
