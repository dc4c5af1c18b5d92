"""The tokeniser and tagger: a text becomes sentences of tagged tokens, chunked into phrases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from investigations.reports.fact_check.chunker import chunk
from investigations.reports.fact_check.dates import DateTagger
from investigations.reports.fact_check.lexicon import LEXICON, ROLE, VERBS_AFTER_TO
from investigations.reports.fact_check.named_entities import NameTagger
from investigations.reports.fact_check.quantities import take_amounts, take_numbers
from investigations.reports.fact_check.tokens import UNFINISHED, Finding, Tag, Token, TokenSource, at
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
_BEFORE_ACCOUNT_FOR = (Tag.THING, Tag.PARTY, Tag.CUE, Tag.PRONOUN, Tag.SEPARATOR)  # where that is a verb


@dataclass
class TokenisedSentence:
    start: int
    end: int
    tokens: list[Token]
    findings: list[Finding] = field(default_factory=list)


def tokenise(text: str, names: NameTagger) -> list[TokenisedSentence]:
    index, source = names.index, TokenSource(text.translate(_PLAIN))
    zone = rf"\b{re.escape(index.sheet.timezone)}\b(?= time)"
    source.remaining = re.sub(zone, _blank, _BULLET.sub(_blank, source.remaining))
    names.take(source)
    for found in _LAW.finditer(source.remaining):
        source.take(Tag.CUE, *found.span(), "law")
    DateTagger(source, index.distinct_days).take()
    take_amounts(source, index.currencies)
    names.take_codes(source)
    take_numbers(source)
    facts = sorted(source.tokens, key=lambda token: token.start)
    sentences = []
    for start, end in sentence_spans(text, [(token.start, token.end) for token in facts]):
        tokens = [token for token in facts if start <= token.start < end]
        tokens += _words(source.remaining, start, end, index.nouns)
        tokens.sort(key=lambda token: token.start)
        _disambiguate(tokens)
        sentence = TokenisedSentence(start, end, names.mark_unknown(tokens, source.text))
        sentence.tokens = chunk(sentence.tokens, index, sentence.findings)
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
            if phrase in nouns or phrase in LEXICON:
                break
        place += length
        if phrase in nouns:
            marks = {"plural"} if phrase != nouns[phrase] else set()
            yield Token(Tag.NOUN, first, last, phrase, noun=nouns[phrase], marks=marks)
        elif phrase != "-" or text[first - 1 : first] == " " or text[first] == "—":
            tag, value = LEXICON.get(phrase) or _compound(phrase)
            yield Token(tag, first, last, phrase, value)


def _compound(word: str) -> tuple[Tag, str | None]:
    """ "Lowest-value" and "single-largest" rank as "lowest" and "largest" do, and "second-largest" in another way."""
    parts = [LEXICON.get(part, (Tag.WORD, None)) for part in word.split("-")]
    ranks = [each for each in parts if each in ((Tag.EXTREME, "largest"), (Tag.EXTREME, "smallest"))]
    if not ranks:
        return Tag.WORD, None
    return ranks[0] if re.search("value|amount|dollar|single", word) else (Tag.CUE, "vague")


def _disambiguate(tokens: list[Token]) -> None:
    """Retag the words whose meaning depends on their neighbours."""
    for place, token in enumerate(tokens):
        before, after = at(tokens, place - 1), at(tokens, place + 1)
        if before.text in ("to", "not") and token.text in VERBS_AFTER_TO:
            token.tag, token.value = Tag.VERB, VERBS_AFTER_TO[token.text]
        if token.tag is Tag.VERB and before.text == "to":
            before.tag = Tag.WORD
            token.marks.add("infinitive")
        if token.tag is Tag.VERB and token.text in ROLE and after.tag is Tag.NOUN:
            token.tag, token.noun = Tag.NOUN, token.text
        elif token.tag is Tag.VERB and before.text in ("the", "a", "one") and after.tag is Tag.NOUN:
            token.tag = Tag.WORD  # "a shared device"
            token.marks.add("adjective")
        elif token.text in ("account", "accounts") and after.text == "for" and before.tag in _BEFORE_ACCOUNT_FOR:
            token.tag, token.value, token.noun = Tag.VERB, "use", ""
        elif (
            token.text == "out of" and before.tag is Tag.NUMBER and Tag.NUMBER in (after.tag, at(tokens, place + 2).tag)
        ):
            token.text, token.value = "of", "with"
        elif token.text == "as" and after.text == "did":
            token.tag, token.value = Tag.SEPARATOR, "but"
        elif token.text == "took" and after.text in ("place", "part"):
            token.tag, token.value = Tag.AUXILIARY, "have"
        elif token.text == "that" and (after.tag in (Tag.NOUN, Tag.THING) or after.text in ("same", "sum", "total")):
            speech = before.tag in (Tag.VERB, Tag.WORD) and not before.means(Tag.VERB, "pay", "use")
            if not speech and at(tokens, place + 2).tag is not Tag.PARTY:
                token.tag, token.value = Tag.DETERMINER, "this"
        elif token.text == "came" and after.text == "to" and at(tokens, place + 2).tag is not Tag.PARTY:
            total = at(tokens, place + 2).tag is Tag.AMOUNT
            token.tag, token.value = (Tag.CUE, "total") if total else (Tag.AUXILIARY, "have")
        elif token.text == "not" and before.tag is Tag.AUXILIARY and (not after.text or after.tag is Tag.SEPARATOR):
            if any(each.means(Tag.STATUS, "completed") for each in tokens[:place]):
                token.tag, token.value = Tag.STATUS, "attempted"  # "five went through, and two did not"
                token.marks.add(UNFINISHED)
        elif token.text == "there" and before.text == "from":
            token.tag, token.value = Tag.PRONOUN, "latter"
        elif token.text == "following" and before.text == "the":
            token.tag = Tag.WORD
        elif token.text == "once" and (after.tag not in (Tag.PARTY, Tag.NOUN, Tag.DETERMINER)):
            token.tag, token.value = Tag.CUE, "once"
        elif token.means(Tag.CUE, "not") and after.text in _ARRIVING:
            token.tag, token.value = Tag.STATUS, "attempted"
            if after.text.startswith("auth"):
                after.tag = Tag.WORD
            else:
                token.marks.add(UNFINISHED)
        elif token.text == "pending" and _is_preposition(before, after):
            token.tag = Tag.WORD
        elif token.text in ("incomplete", "uncompleted", "unsettled"):
            token.marks.add(UNFINISHED)
        elif token.text == "denied" and before.tag is Tag.AUXILIARY:
            token.tag, token.value = Tag.STATUS, "attempted"
        elif token.means(Tag.STATUS, "completed", "attempted"):
            denial = next((t for t in tokens[max(0, place - 3) : place] if t.means(Tag.CUE, "not")), None)
            if denial and any(each.text == "would" for each in tokens[:place]):
                denial.tag = Tag.WORD  # "would have arrived had it not been declined"
            elif denial or (before.text == "to" and at(tokens, place - 2).text == "failed"):
                token.value = "attempted" if token.value == "completed" else "completed"
                token.marks.update([UNFINISHED] if denial and token.value == "attempted" else [])
                (denial or before).tag = Tag.WORD


def _is_preposition(before: Token, after: Token) -> bool:
    """As in "frozen pending a review"."""
    predicative = before.tag is Tag.AUXILIARY or before.text in ("still", "remain", "remains", "remained")
    return not predicative and after.tag in (Tag.WORD, Tag.DETERMINER, Tag.NOUN) and bool(after.text)
