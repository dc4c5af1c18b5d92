"""Named-entity recognition: the names and identifiers that the evidence has, and those that it doesn't."""

import re
from collections.abc import Iterator

from graphml.data.entity_kinds import entity_kind
from investigations.activity import Party
from investigations.reports.evidence_items import LONGEST_NAME, full_id, short_name
from investigations.reports.fact_check.dates import MONTHS
from investigations.reports.fact_check.evidence_index import EvidenceIndex
from investigations.reports.fact_check.gazetteer import Gazetteer
from investigations.reports.fact_check.lexicon import LEXICON
from investigations.reports.fact_check.quantities import HEDGES, NUMBER_WORDS, either
from investigations.reports.fact_check.tokens import TokenSource

# A token's kind and what it stands for. A "part" is one word of a name, or its number.
Meaning = tuple[str, Party | int | None]
Found = tuple[int, int, list[Meaning]]

_PRECEDENCE = ("party", "row", "logged", "filer", "part", "detail")
_SUFFIX = re.compile(r"(.*\S) \(([^()]+)\)")  # "Nadia Eze (6933)"
_LABEL = r"(?: (?:numbers?|nos?\.?|ids?))?:? ?[#\"']?"
_IDENTIFIER = re.compile(
    r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\b\d{1,3}(?:\.\d{1,3}){3}\b|\[[A-Z_]+\d*\]"
    r"|\+\d[\d ()-]{6,20}\d|(?:\(\d{3}\) ?|\b\d{3}[-. ])\d{3}[-. ]\d{4}\b"
)
_CODE = re.compile(r"(?<![\w.|-])\w+(?:[-.|]\w+)*")
_ENDING = re.compile(r"(?i)(?:\b(?:ending|ends)(?: in| with)? |(?<![•*])[•*]+[ -]?|\bx+-?)(\d{4})\b")
_UNIT = re.compile(r"(?i)[ -](?:times|dollars|euros|days?|hours?|minutes?|payments|transactions|transfers)\b")


def _shape(name: str) -> str:
    return re.sub(r"[^\W\d_]+", "a", re.sub(r"\d+", "9", name))


class NameTagger:
    """The tagger of parties, transaction ids, the filing form's values, and identifiers that the evidence lacks."""

    def __init__(self, index: EvidenceIndex) -> None:
        self.index, self.gazetteer = index, Gazetteer(_names(index))
        nouns = either([*index.nouns, "transaction", "transactions", "txn", "acct", "reference", "id", "event"])
        self.label = re.compile(rf"(?i)\b({nouns}){_LABEL}$")
        ids = [*(party.name for party in index.named_parties), *(entry.id for entry in index.sheet.rows)]
        self.shapes = {_shape(each) for each in ids}
        self.prefixes = {found[0] for each in ids if (found := re.match(r"[^\W\d_]+[-_](?=\w*\d)", each))}

    def take(self, source: TokenSource, found: list[Found]) -> None:
        """Before dates and amounts are read, since a name may look like either."""
        list_end = 0  # where the last name ended, if more may follow it in a list
        for start, end, meanings in found:
            written, label = source.text[start:end], self._label(source, start)
            listed = list_end and re.fullmatch(r",? (?:and |or )?", source.text[list_end:start])
            whole = [each for each in meanings if each[0] != "part"]
            if self._is_weak(written, whole) and (not (label or listed) or _UNIT.match(source.text, end)):
                continue
            if not whole and not written.isdigit() and (written.islower() or self._is_word(written.lower())):
                continue
            # Of several meanings a party's comes first, but for a number that is called a transaction.
            kinds = ["logged" if label == "event" else "row"] if label and label not in self.index.nouns else []
            kind = min((kind for kind, _ in meanings), key=[*kinds, *_PRECEDENCE].index)
            values = frozenset(value for each, value in meanings if each == kind)
            token = source.take("party" if kind == "part" else kind, start, end, values)
            token.marks = frozenset([kind])
            token.vague = kind == "row" and len(values) > 1  # sources may use the same id
            list_end = end if label.endswith("s") or listed else 0
        for each in re.finditer(r"(?i)\b(case|alert|ring)(?: (?:number|no\.?|id))? #?(\d{1,18})\b", source.remaining):
            source.take("reference", *each.span(), (each[1].lower(), int(each[2])))
        for each in _ENDING.finditer(source.remaining):
            parties = frozenset(party for party in self.index.named_parties if party.name.rstrip(")").endswith(each[1]))
            source.take("party" if parties else "code", *each.span(), parties)
        for each in _IDENTIFIER.finditer(source.remaining):
            source.take("code", *each.span(), not each[0].startswith("["))
        if "a a (9)" in self.shapes:
            for each in re.finditer(r"(?:(?<=[^\W\d])|(?<=\0)) (\(\d{4}\))", source.remaining):
                source.take("code", *each.span(1))
        for each in _CODE.finditer(source.remaining):
            numbered = each[0].isdigit() and len(each[0]) > 3 and self._label(source, each.start())
            if numbered and not _UNIT.match(source.text, each.end()):
                source.take("code", *each.span())

    def take_codes(self, source: TokenSource) -> None:
        """After dates and amounts: what else is shaped like one of the evidence's identifiers, or is called one."""
        for each in _CODE.finditer(source.remaining):
            written = each[0]
            if not re.search(r"\d", written) or re.fullmatch(r"[\d.]{1,4}[km]?|\d+\.\d+|\d+-[a-z-]+", written):
                continue
            alike = _shape(written) in self.shapes or written.startswith(tuple(self.prefixes))
            source.take("code" if alike or self._label(source, each.start()) else "word", *each.span())

    def _label(self, source: TokenSource, start: int) -> str:
        """The noun that introduces a name, such as "account no."."""
        found = self.label.search(source.remaining, max(0, start - 45), start)
        return found[1].lower() if found else ""

    def _is_word(self, word: str) -> bool:
        return len(word) < 2 or any(word in each for each in (LEXICON, MONTHS, NUMBER_WORDS, HEDGES, self.index.nouns))

    def _is_weak(self, written: str, meanings: list[Meaning]) -> bool:
        """Whether it could as well be a word or a number, and so needs a noun before it."""
        return len(written) < 5 if written.isdigit() else bool(meanings) and self._is_word(written.lower())


def _names(index: EvidenceIndex) -> Iterator[tuple[str, Meaning]]:
    sheet, by_id = index.sheet, {party.id: party for party in index.named_parties}
    people = [(each.entity, name) for each in sheet.particulars for name in each.names] + [*sheet.holders.items()]
    for party in index.named_parties:
        yield from ((name, ("party", party)) for name in {party.name, short_name(party.name)})
        if numbered := _SUFFIX.fullmatch(party.name):
            people.append((party.id, numbered[1]))
            yield from [(numbered[2], ("part", party))] if numbered[2].isdigit() else []
        if party.name.startswith("+") and entity_kind(party.type) == "phone":
            nationals = (party.name[length:] for length in (2, 3, 4) if len(party.name) - length >= 9)
            yield from ((f"{zero}{each}", ("party", party)) for each in nationals for zero in ("", "0"))
    for entity, name in dict.fromkeys(people):
        if entity in by_id:
            yield from ((each, ("party", by_id[entity])) for each in {name, short_name(name)})
            yield from ((word, ("part", by_id[entity])) for word in name.split() if word.isalpha())
    for each in sheet.particulars:
        if each.entity is None and not each.is_subject:
            spellings = {form for name in each.names for form in (name, short_name(name), _SUFFIX.sub(r"\1", name))}
            yield from ((name, ("filer", None)) for name in spellings)
        for detail in each.details:
            if 3 < len(detail) <= LONGEST_NAME and not re.search(r"\b[A-Z]{3} \d|^\d{4}-\d\d-\d\d$|\.$", detail):
                yield detail, ("detail", each.entity)
    for row, entry in enumerate(index.entries):
        yield from ((name, ("row", row)) for name in {short_name(entry.id), full_id(entry)})
    yield from ((short_name(event.id), ("logged", place)) for place, event in enumerate(sheet.all_events))
