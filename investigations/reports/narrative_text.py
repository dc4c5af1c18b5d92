"""A narrative as it is stored: plain text, with each drafted sentence's citations kept beside it."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import BaseModel

LONGEST_NARRATIVE = 17_000  # the most that FinCEN accepts

Span = tuple[int, int]
Cited = tuple[str, Sequence[str]]  # a sentence, and the ids of its evidence

_BREAK = re.compile(r"""(?<![.!?])[.!?]++["”\u2019')\]]*+(?=\s++\S)|\n""")
_ABBREVIATION = re.compile(
    r"(?i)(?:\b(?:mr|mrs|ms|dr|st|nos?|acct|ref|approx|ca|vs|e\.g|i\.e|u\.s|apt|ste|txn)|^\s*\d{1,2})$"
)
_MONTH = re.compile(r"(?i)\b(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)\.\s+\d")
_ORDINAL_DAY = re.compile(r"(?<![\d.,:])\d\d?\. [A-Z][a-zä]+ \d{4}\b")  # "3. März 2019"
_ATTACHMENT = re.compile(
    r"(?i)\b(?:csv|(?<!mail )(?<!malicious )attachment|attached\s+(?:file|spreadsheet|list|table|transactions)"
    r"|(?:transactions|payments|list|spreadsheet|table)\s+(?:is|are)\s+attached)\b"
)
_FIELD = re.compile(r"(?i)\s?(?:from|to|amount|date|time|payer|payee|sender|recipient|originator|beneficiary): ")
_GOES_ON = re.compile(r"\s+([a-z][^\s\d_@]*+)(?!\S)")  # a word in lower case, and no identifier
_CLOCK = re.compile(r"(?i)\d ?[ap]\.m$")
_AFTER_CLOCK = re.compile(r"\s+(?:[A-Z]{2,4}\b|\()")
_INITIAL = re.compile(r"\b[A-Z][a-z]+ [A-Z]$")


class Narrative(BaseModel, frozen=True):
    format: Literal[1] = 1
    text: str
    citations: dict[str, list[str]] = {}  # by the sentence's own words, so that edits around it change nothing

    @classmethod
    def of(cls, paragraphs: Iterable[Sequence[Cited]]) -> "Narrative":
        written = [paragraph for paragraph in paragraphs if paragraph]
        citations: dict[str, list[str]] = {}
        for text, ids in (each for paragraph in written for each in paragraph):
            for start, end in sentence_spans(text):
                citations[text[start:end]] = list(dict.fromkeys([*citations.get(text[start:end], []), *ids]))
        text = "\n\n".join(" ".join(sentence for sentence, _ in paragraph) for paragraph in written)
        return cls(text=text, citations={sentence: ids for sentence, ids in citations.items() if ids})

    def edited(self, text: str) -> "Narrative":
        """A changed sentence loses its citations. The checker finds its evidence afresh."""
        return Narrative(
            text=text, citations={sentence: ids for sentence, ids in self.citations.items() if sentence in text}
        )


def describes_attachment(narrative: str) -> bool:
    """FinCEN wants an attachment described in the narrative, so only then is there one."""
    return bool(_ATTACHMENT.search(narrative))


def sentence_spans(text: str, whole: Sequence[Span] = ()) -> list[Span]:
    """Where each sentence lies. None ends inside a span of `whole`, such as a name with a full stop in it."""
    spans, start = [], 0
    inside, firsts = {place for first, last in whole for place in range(first, last - 1)}, {first for first, _ in whole}
    for found in _BREAK.finditer(text):
        before = text[max(start, found.start() - 30) : found.start()]
        if found.start() in inside:
            continue
        word = found[0] != "\n" and _GOES_ON.match(text, found.end())
        if word and word.start(1) not in firsts:
            continue
        if found[0] == "." and (_ABBREVIATION.search(before) or _INITIAL.search(before)):
            continue
        if found.end() - start < 300 and _FIELD.match(text, start) and _FIELD.match(text, found.end()):
            continue  # "From: A. To: B. Amount: $5." tells of one transaction
        if found[0] == "." and _MONTH.search(text, max(0, found.start() - 4), found.end() + 2):
            continue
        if found[0] == "." and any(_ORDINAL_DAY.match(text, max(0, found.start() - n)) for n in (1, 2)):
            continue
        if found[0] == "." and _CLOCK.search(before) and _AFTER_CLOCK.match(text, found.end()):
            continue
        spans.append((start, found.end()))
        start = found.end()
    spans.append((start, len(text)))
    return [
        (start + len(part) - len(part.lstrip()), start + len(part.rstrip()))
        for start, end in spans
        if (part := text[start:end]).strip()
    ]
