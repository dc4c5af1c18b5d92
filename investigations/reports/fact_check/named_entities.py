"""Named-entity recognition: the names and identifiers that the evidence has, and those that it doesn't."""

import re

from investigations.activity import Party
from investigations.reports.fact_check.common_words import is_common_word, is_ordinary, looks_like_a_word
from investigations.reports.fact_check.dates import MONTHS
from investigations.reports.fact_check.evidence_index import EvidenceIndex
from investigations.reports.fact_check.gazetteer import LONGEST_NAME, Gazetteer, normalise, short_name, spellings_of
from investigations.reports.fact_check.lexicon import LEXICON
from investigations.reports.fact_check.quantities import either
from investigations.reports.fact_check.tokens import Tag, Token, TokenSource, at, has_tag

Meaning = Party | int | None  # a party, a transaction by its place, or a value on the filing form

_ARTICLE = re.compile(r"(?i)\b(?:the|an?|this|that|each|its|same) $")
_THINGS = [word for word, (kind, number) in LEXICON.items() if kind is Tag.THING and number != "money"]
_AFTER_A_NAME = ("has", "had", "is", "was", "did", "->", "(", ":", "then", "also")
_LABEL = r"(?: (?:numbers?|nos?\.?|ids?))?:? ?[#\"']?"
_IDENTIFIERS = re.compile(
    r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[\da-f]{1,4}(?::[\da-f]{0,4}){3,7}\b"
    r"|\+\d[\d ()-]{6,}\d|(?:\(\d{3}\) ?|\b\d{3}[-. ])\d{3}[-. ]\d{4}\b|\b\d{3}-\d\d-\d{4}\b"
)
_CODE = re.compile(
    r"(?<![\w-])(?=[\w./|-]*\d)(?=[\w./|-]*[^\W\d_])\w+(?:[-./|]\w+)*|\b[^\W\d_]+(?:[_.][^\W\d_]{2,})+\b"
)
# A firm may be named in ordinary words: "paid to Rapid Cash Services".
_TITLED = re.compile(r"\b(?:to|from|by|at|paid) ((?:[A-Z][a-z]+ )+[A-Z][a-z]+)\b(?! [A-Z\0#])")
_NO_CODE = re.compile(r"(?i)\d[\d,.]*(?:-[a-z]+)+|\d+(?:st|nd|rd|th)|[\d.]+[km]|\w+\.csv|2fa")
_ENDING = re.compile(
    r"(?i)(?:\b(?:ending|ends|ended)(?: in| with)? |last four(?: digits)? |[•*]+[ -]?|\bx+-?|\.\.\.)(\d{4})\b"
)


def _is_literal(detail: str) -> bool:
    """As an address or a tax id is. A date or an amount may be written in other ways."""
    return 3 < len(detail) <= LONGEST_NAME and not re.search(r"\b[A-Z]{3} \d|^\d{4}-\d\d-\d\d$|\.$", detail)


class NameTagger:
    """The tagger of parties, transaction ids, references such as "alert 3", and names that the evidence lacks."""

    def __init__(self, index: EvidenceIndex) -> None:
        self.index, by_id = index, {party.id: party for party in index.parties}
        names: list[tuple[str, Meaning]] = [(name, party) for party in index.parties for name in spellings_of(party)]
        names += [(short_name(entry.id), row) for row, entry in enumerate(index.entries)]
        counted = len(names)
        for each in index.sheet.particulars:
            if each.entity in by_id:
                forms = {form for name in each.names for form in (name, *name.split()[-1:])}
                names += [(form, by_id[each.entity]) for form in forms]
        self.people = {normalise(name) for name, _ in names[counted:]}
        details = [detail for each in index.sheet.particulars for detail in each.details if _is_literal(detail)]
        details += [name for each in index.sheet.particulars if each.entity not in by_id for name in each.names]
        self.gazetteer = Gazetteer([*names, *((detail, None) for detail in details)])
        self.has_plain_names = any(party.name.isalpha() and party.name.islower() for party in index.transactors)
        self.has_worded_names = any(party.name.replace(" ", "").isalpha() for party in index.transactors)
        nouns = either([*index.nouns, *_THINGS, "txn", "acct", "acct.", "ref", "reference", "id"])
        self.label = re.compile(rf"(?i)\b({nouns}){_LABEL}$")
        self.numbered = re.compile(rf"(?i)\b(?:{nouns}){_LABEL}(\d[\d-]*\d|\d)(?![\w%]|[.,:/]\d)")

    def label_before(self, text: str, start: int) -> re.Match[str] | None:
        """The noun that introduces a name, such as "account no."."""
        return self.label.search(text, max(0, start - 45), start)

    def take(self, source: TokenSource) -> None:
        """Before dates and amounts are read, since a name may look like either."""
        list_end = 0  # where the last name ended, if more may follow it in a list
        for start, end, meanings in self.gazetteer.find(source.text):
            written = source.text[start:end]
            label = self.label_before(source.text, start)
            plural = bool(label and label[1].lower().endswith("s") and not label[1].lower().endswith("ss"))
            listed = list_end and re.fullmatch(r",? (?:and |or )?", source.text[list_end:start])
            if self._is_weak(written, meanings):
                alone = plural and not re.match(r",| and ", source.text[end:])
                article = label and not written.isdigit() and _ARTICLE.search(source.text, 0, label.start())
                if not (label or listed) or alone or article or self._reads_on(source.text, end, written):
                    continue
            self._take(source, start, end, meanings, label[1].lower() if label else "")
            list_end = end if plural or listed else 0
        for found in re.finditer(r"(?i)\b(case|alert|ring)(?: (?:number|no\.?|id))? #?(\d{1,18})\b", source.remaining):
            source.take(Tag.REFERENCE, *found.span(), (found[1].lower(), int(found[2])))
        for found in _ENDING.finditer(source.remaining):
            ending = frozenset(party for party in self.index.parties if party.name.endswith(found[1]))
            source.take(Tag.PARTY if ending else Tag.NAME, *found.span(), ending or found[1])
        for found in _IDENTIFIERS.finditer(source.remaining):
            source.take(Tag.NAME, *found.span(), found[0])
        for found in self.numbered.finditer(source.remaining):
            counts = re.match(r"(?i)\w+s:? \d{1,3}$|\w+: ", found[0]) or re.fullmatch(r"\d{4}-\d\d-\d\d", found[1])
            if not counts and not self._reads_on(source.text, found.end(), found[1]):
                source.take(Tag.NAME, *found.span(1), found[1])

    def take_codes(self, source: TokenSource) -> None:
        """After dates and amounts: what else is shaped like an identifier."""
        for found in _TITLED.finditer(source.remaining):
            source.take(Tag.NAME, *found.span(1), found[1]).marks.add("worded")
        for found in _CODE.finditer(source.remaining):
            if not _NO_CODE.fullmatch(found[0]):
                source.take(Tag.NAME, *found.span(), found[0])
        for found in re.finditer(r"(?<![\w.,])\d[\d-]+\d(?![\w%]|[.,]\d)", source.remaining):
            known = [meaning for name, meaning in self.gazetteer.known.get(found[0], []) if isinstance(meaning, Party)]
            if known and not self._reads_on(source.text, found.end(), found[0]):
                self._take(source, *found.span(), list(known), "")
            elif len(found[0]) > 6 or found[0][0] == "0":
                source.take(Tag.NAME, *found.span(), found[0])

    def _is_weak(self, written: str, meanings: list[Meaning]) -> bool:
        """Whether it could as well be a word or a number, and so needs a noun before it."""
        word = written.lower()
        if word.isdigit():
            return len(word) < 5
        return (len(word) < 2 or is_ordinary(word) or word in self.index.nouns) and bool(meanings)

    def _reads_on(self, text: str, end: int, written: str) -> bool:
        """As in "paid the shop 3 times" and "the account 40 dollars"."""
        if not written.isdigit():
            return False
        after = re.match(r"[ -](?:(?:separate|more|further) )?([A-Za-z]+)\b( ?\d)?", text[end : end + 30])
        word = after[1].lower() if after else ""
        if after and after[2] and word not in MONTHS:
            return False
        units = ("times", "dollars", "euros", "usd", "eur", "days", "hours", "minutes", *MONTHS, *_THINGS)
        return word != "may" and word in units

    def _take(self, source: TokenSource, start: int, end: int, meanings: list[Meaning], label: str) -> None:
        parties = frozenset(each for each in meanings if isinstance(each, Party))
        rows = [each for each in meanings if isinstance(each, int)]
        written, of_party = source.text[start:end], label in self.index.nouns
        if not parties and not rows:
            source.take(Tag.NAME, start, end, written).marks.add("form")
        elif rows and (not parties or (label and not of_party)):
            if of_party and written.isdigit():
                source.take(Tag.NAME, start, end, written)
            else:
                source.take(Tag.ROW, start, end, rows[0])
        else:
            token = source.take(Tag.PARTY, start, end, parties)
            token.marks |= {"person"} if normalise(token.text) in self.people else set()
            if label in _THINGS and written.isdigit():
                token.tag, token.value = Tag.NAME, token.text

    def mark_unknown(self, tokens: list[Token], text: str) -> list[Token]:
        """Words that stand where a name would, or have its capital letter, become names."""
        words = [text[token.start : token.end] for token in tokens if token.tag not in (Tag.PARTY, Tag.AMOUNT)]
        cased = any(word.islower() for word in words) or not any(len(word) > 3 and word.isupper() for word in words)
        result: list[Token] = []
        for place, token in enumerate(tokens):
            if token.tag is Tag.WORD and self._is_name(tokens, place, text, cased):
                if result and "worded" in result[-1].marks and token.start - result[-1].end < 3:
                    token.start = result.pop().start
                token.tag, token.value, token.marks = Tag.NAME, text[token.start : token.end], {"worded"}
                token.text = token.value.lower()
            result.append(token)
        return result

    def _is_name(self, tokens: list[Token], place: int, text: str, cased: bool) -> bool:
        token, before, after = tokens[place], at(tokens, place - 1), at(tokens, place + 1)
        if not normalise(token.text) or all(is_ordinary(part) for part in token.text.split("-")):
            return False
        capital = cased and not text[token.start].islower()
        opens = place == 0 or before.text in (":", '"', "-")
        next_is_capital = after.tag is Tag.WORD and text[after.start : after.start + 1].isupper() and after.text
        if capital and (not opens or next_is_capital):
            return True
        is_inflected = token.text.endswith(("ly", "ed", "ing"))
        if is_inflected and (len(token.text) > 6 or (not capital and is_common_word(token.text))):
            return False
        acts = after.means(Tag.VERB, "pay", "receive", "make", "buy", "use") or after.text in ("'s", "tried")
        rare = not is_common_word(token.text) and not token.text.endswith("s")
        # "Scrutiny revealed" has the shape of "Mallory pocketed", so with a verb that isn't known money must follow.
        moved = any(at(tokens, place + n).tag is Tag.AMOUNT for n in (2, 3)) or not capital
        acts = acts and at(tokens, place + 2).tag is not Tag.PREPOSITION
        acts = acts or (rare and after.text.endswith("ed") and moved)
        if capital and self.has_worded_names and not looks_like_a_word(token.text) and after.text in _AFTER_A_NAME:
            return has_tag(tokens, Tag.AMOUNT, Tag.PARTY)
        if capital:
            is_subject = after.text in ("and", "was") and at(tokens, place + 2).tag in (Tag.PARTY, Tag.VERB)
            return acts or (is_subject and not token.text.endswith("s"))
        if (cased and not self.has_plain_names) or is_common_word(token.text):
            return False
        labelled = before.tag is Tag.NOUN and at(tokens, place - 2).tag is not Tag.DETERMINER
        listed = before.text in ("and", ",") and at(tokens, place - 2).tag is Tag.PARTY
        placed = before.means(Tag.PREPOSITION, "from", "to", "by", "at") or before.means(Tag.VERB, "pay") or listed
        ends = after.tag not in (Tag.WORD, Tag.NOUN, Tag.THING, Tag.DETERMINER) or after.text in ("", ".")
        acts = acts and before.tag not in (Tag.DETERMINER, Tag.WORD)
        factual = has_tag(tokens, Tag.AMOUNT, Tag.PARTY, Tag.DATE)
        return factual and (acts or labelled or (ends and placed))
