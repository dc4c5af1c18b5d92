"""Placeholders for whatever could identify someone, and their restoration in what comes back."""

import re
from collections import Counter
from itertools import pairwise

from graphml import humanize
from investigations.activity import ActivityRow, Party
from investigations.reports.fact_check.dates import MONTHS, WEEKDAYS, DateReader
from investigations.reports.fact_check.names import Names
from investigations.reports.fact_check.plain_words import is_plain
from investigations.reports.fact_check.quantities import WORDS, either, take_amounts
from investigations.reports.fact_check.spellings import Spellings, shortened, spellings_of, squashed
from investigations.reports.fact_check.tokens import Token, TokenKind, TokenSource
from investigations.reports.fact_check.vocabulary import MEANINGS, phrases

_VERBS = (TokenKind.VERB, TokenKind.AUXILIARY)
_DIGIT = either([*WORDS, "oh", "double"])
_CONTACTS = re.compile(
    r"(?i)[^\s,;()<>\"]{1,64}(?:@| @ | ?[(\[]at[)\]] ?)[^\s,;()<>\"]{0,200}\w(?: ?(?:[(\[]dot[)\]]|\bdot\b) ?\w+)*"
    r"|\b(?:[\w.]{1,64} dot ){0,3}[\w.]{1,64} at (?:[\w-]+(?: dot |\.)){1,4}[a-z]{2,10}\b|\b(?:https?://|www\.)\S*\w|@\w+"
    rf"|\b(?:{_DIGIT})(?:[ ,-]+(?:{_DIGIT}|\d+)\b){{2,}}"
)
_FIGURES = re.compile(
    r"(?i)(?<![\w.,-])(?:\d{1,3}(?:,\d{3})*\.\d\d|\d{1,3}(?:,\d{3})?(?= ?%| (?:transactions|payments|transfers)\b))"
    r"(?![\w-]|[.,]\d)"
)
_RUNS = re.compile(r"\+?\(?\d(?:[ ()./\u2010-\u2015-]{0,3}\d){2,}(?!\w)")
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+(?:(?:[_.]|['\u2019](?!s\b))(?:[^\W_]|[\u0300-\u036f])+)*")
_TITLE = re.compile(r"(?i)\b(?:mr|mrs|ms|miss|dr|named|name is|surname|alias|aka)\.? $")
_ACTS = re.compile(
    rf"['\u2019]s\b|, | (?:\w+ed|says|and|{either([w for w, (kind, _) in MEANINGS.items() if kind in _VERBS])})\b"
)
_SPEAKERS = phrases("""i me my we us our you your there someone nobody everything nothing however also police staff
    again back if whether why what how no both""")
_NAMES_TOO = frozenset(
    phrases("""april august banks block boss branch carry case cash chance child cross day downs drew early friend gift
    good hand harding harm head herring high holder home hope house jan january job jules july june key law lead link
    little lock long low major manly manning march may mays minor page post price read real rich sellers shell short
    small son stage story street strong sunday swift tiny trace true way weeks wells will worth""")
)
_MAKES_A_WORD = re.compile(
    r"(?i)(?:\b(?:the|an?|this|these|those|each|every|no|same|next|my|our|your|his|its|their|i|we|you|he|she|it|they"
    r"|in|too|very)|\d) $"
)
_AFTER_A_MODAL = re.compile(r" (?:be|have|not|also|need)\b")
_OF_A_PERSON = re.compile(
    r"(?i)\b(?:ask|asked|tell|told|phoned|met|contacted|interviewed|(?:spoke|spoken|talked) (?:to|with)"
    r"|friend|brother|sister|wife|husband|son|daughter|partner|cousin|neighbour|neighbor) $"
)
_SPEAKS = re.compile(r" (?:called|phoned|said|says|told|wrote|asked|paid|sent)\b")
_PLACEHOLDER = re.compile(r"\[([A-Za-z][A-Za-z_ \\]*[_ ]\d+)\]|\b([A-Z][A-Z_]*_\d+)\b")
_ACRONYMS = ("I", "SAR", "BSA", "AML", "KYC", "CSV", "ACH", "ATM", "IP", "ID", "PIN", "OTP", "SMS", "VPN", "UTC")


class Redactor:
    def __init__(self, names: Names) -> None:
        self.names, self.index = names, names.index
        self.placeholders: dict[Party | str | tuple[str], str] = {}
        self.meanings: dict[str, tuple[str, str]] = {}  # the noun, if any, and the name
        self.counts = Counter[str]()
        sheet = self.index.sheet
        known: list[tuple[str, Party | ActivityRow | None]] = [
            (name, party) for party in self.index.parties for name in spellings_of(party)
        ]
        known += [(entry.id, entry) for entry in sheet.transactions]
        people = [name for each in sheet.particulars for name in each.names]
        people += [each.author for each in sheet.notes] + [each.author for each in sheet.facts]
        known += [(part, None) for name in people for part in {name, *name.split()}]
        known += [(detail, None) for each in sheet.particulars if each.names or each.entity for detail in each.details]
        self.known = Spellings(known)

    def _placeholder(self, key: Party | str | tuple[str], label: str, noun: str, name: str) -> str:
        if key not in self.placeholders:
            self.counts[label] += 1
            self.placeholders[key] = f"[{label}_{self.counts[label]}]"
            self.meanings[self.placeholders[key]] = (noun, name)
        return self.placeholders[key]

    def party(self, party: Party) -> str:
        label = "_".join(re.findall("[A-Z]+", party.type.upper())) or "PARTY"
        return self._placeholder(party, label, humanize.noun(party.type), shortened(party.name))

    def transaction(self, entry: ActivityRow) -> str:
        return self._placeholder((entry.id,), "TRANSACTION", "transaction", shortened(entry.id))

    def private(self, text: str) -> str:
        return self._placeholder(text, "PRIVATE", "", text)

    def text(self, text: str) -> str:
        """Only plain words, amounts, small numbers and dates near the case's stay as they are."""
        page = TokenSource(text.replace("\0", " "))
        for found in _CONTACTS.finditer(page.left):
            exact = [each for _, each in self.known.known.get(squashed(found[0]), []) if isinstance(each, Party)]
            page.take(TokenKind.NAME, *found.span(), exact[0] if exact else None)
        self._take_known(page, short_numbers=False)
        self._keep_figures(page)
        self._take_known(page, short_numbers=True)
        for found in _RUNS.finditer(page.left):
            page.take(TokenKind.NAME, *found.span())
        for found in _WORD.finditer(page.left):
            if not self._may_go(
                found[0], page.text[max(0, found.start() - 30) : found.start()], page.text[found.end() :][:30]
            ):
                page.take(TokenKind.NAME, *found.span())
        hidden = _joined(
            sorted((t for t in page.tokens if t.kind is TokenKind.NAME), key=lambda token: token.start), text
        )
        pieces, reached = [], 0
        for token in hidden:
            written, meaning = text[token.start : token.end], token.value
            mask = (
                self.party(meaning)
                if isinstance(meaning, Party)
                else self.transaction(meaning)
                if meaning
                else self.private(written)
            )
            pieces += [text[reached : token.start], mask]
            reached = token.end
        return "".join([*pieces, text[reached:]])

    def _take_known(self, page: TokenSource, short_numbers: bool) -> None:
        for start, end, meanings in list(self.known.find(page.left, whole=False)):
            written, key = page.left[start:end], squashed(page.left[start:end])
            if "\0" in written or (key.isdigit() and len(key) < 7) != short_numbers:
                continue
            weak = (len(key) < 3 and (key.isdigit() or is_plain(key))) or (written.islower() and key in MEANINGS)
            if not weak or self.names.label.search(page.text, max(0, start - 45), start):
                page.take(TokenKind.NAME, start, end, meanings[0])

    def _keep_figures(self, page: TokenSource) -> None:
        sheet, dates = self.index.sheet, TokenSource(page.left)
        years = (
            {day.year for day in self.index.days}
            | {each.at.year for each in sheet.notes}
            | {each.at.year for each in sheet.facts}
        )
        DateReader(dates, self.index.distinct_days).take()
        take_amounts(dates, self.index.currencies)
        for token in dates.tokens:
            written = page.left[token.start : token.end]
            far = any(
                all(abs(int(year) - each) > 1 for each in years) for year in re.findall(r"\b(?:19|20)\d\d\b", written)
            )
            if token.kind is TokenKind.DATE:
                far = (
                    far
                    or bool(token.value.fault)
                    or (token.value.form == "day" and all(abs(token.value.first.year - each) > 1 for each in years))
                )
            # A month's name on its own may as well be a person's.
            named = token.kind is TokenKind.DATE and token.value.form == "month" and not re.search(r"\d", written)
            if named and not re.search(r"(?i)\b(?:in|during|of) $", page.text[: token.start][-8:]):
                far = True
            unsafe = (
                token.kind is TokenKind.NAME or (token.kind is TokenKind.DATE and far) or re.search(r"\d{9}", written)
            )
            page.take(TokenKind.NAME if unsafe else token.kind, token.start, token.end)
        for found in _FIGURES.finditer(page.left):
            page.take(TokenKind.AMOUNT, *found.span())

    def _may_go(self, word: str, before: str, after: str) -> bool:
        if word.isdecimal():
            return len(word) < 3 and not self.names.label.search(before)
        if word in _ACRONYMS:
            return True
        if not is_plain(word.replace("\u2019", "'")) or _TITLE.search(before):
            return False
        if word.islower():
            return not self._may_name(word, before, after)
        if word.lower() in WEEKDAYS:
            return True
        opens = not before.strip(' "(“') or before.rstrip(' "(“')[-1] in ".!?:\n"
        shouted = word.isupper() and not re.search("[a-z]", before + after)
        # At the start of a sentence a capital tells nothing, unless the next word has one too, or the word acts.
        named = re.match(" [A-Z][a-z]", after) or (_ACTS.match(after) and not self._is_no_name(word.lower()))
        return (shouted or (opens and not named)) and word.lower() not in (*MONTHS, "will")

    def _may_name(self, word: str, before: str, after: str) -> bool:
        """Of a plain word in lower case: "ask hope" may name someone, and "we hope" and "the price" don't."""
        if _MAKES_A_WORD.search(before):
            return False
        if word in _NAMES_TOO:
            following = next(iter(after.split()), "").strip(".,;")
            describes = following in self.index.nouns or MEANINGS.get(following, (None,))[0] is TokenKind.THING
            return not describes and not (word in ("may", "will") and _AFTER_A_MODAL.match(after))
        bare = _OF_A_PERSON.search(before) or re.match(r"['\u2019]s\b", after)
        return bool(bare or (not before.strip() and _SPEAKS.match(after))) and not self._is_no_name(word)

    def _is_no_name(self, word: str) -> bool:
        return word in MEANINGS or word in self.index.nouns or word in _SPEAKERS

    def restore(self, text: str) -> str:
        """A placeholder that was never given out stays, and the checker then finds it to be no name of the case."""

        def restored(found: re.Match[str]) -> str:
            key = (found[1] or found[2]).upper().replace("\\", "").replace(" ", "_")
            if (meaning := self.meanings.get(f"[{key}]")) is None:
                return found[0] if found[2] else f"[{key}]"
            noun, name = meaning
            before = text[: found.start()]
            labelled = self.names.label.search(before, max(0, len(before) - 45))
            listed = re.search(r"s (?:\[\w+\],? (?:and |or )?)+$", before[-1500:]) and self.names.label.search(
                re.sub(r"(?:\[\w+\],? (?:and |or )?)+$", "", before[-1500:])
            )
            if not noun or labelled or listed:
                return name
            return f"{noun} {name}" if found.start() else f"{noun[:1].upper()}{noun[1:]} {name}"

        return _PLACEHOLDER.sub(restored, text)

    @property
    def key(self) -> dict[str, str]:
        return {placeholder: name for placeholder, (_, name) in self.meanings.items()}


def _joined(tokens: list[Token], text: str) -> list[Token]:
    """Neighbouring unknown words, as in a full name or an address, make one placeholder."""
    result = tokens[:1]
    for earlier, token in pairwise(tokens):
        if earlier.value is None and token.value is None and text[earlier.end : token.start] in ("", " ", "-"):
            result[-1].end = token.end
        else:
            result.append(token)
    return result
