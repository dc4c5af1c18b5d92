"""Redaction of personal data (PII): placeholders for whatever could identify someone, restored in the LLM's answer."""

import re
from collections import Counter
from itertools import pairwise

from graphml import humanize
from investigations.activity import ActivityRow, Party
from investigations.reports.fact_check.common_words import is_common_word
from investigations.reports.fact_check.dates import MONTHS, WEEKDAYS, DateTagger
from investigations.reports.fact_check.gazetteer import Gazetteer, normalise, short_name, spellings_of
from investigations.reports.fact_check.lexicon import LEXICON, word_list
from investigations.reports.fact_check.named_entities import NameTagger
from investigations.reports.fact_check.quantities import NUMBER_WORDS, either, take_amounts
from investigations.reports.fact_check.tokens import Tag, Token, TokenSource

_VERBS = (Tag.VERB, Tag.AUXILIARY)
_DIGIT = either([*NUMBER_WORDS, "oh", "double"])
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
    rf"['\u2019]s\b|, | (?:\w+ed|says|and|{either([w for w, (kind, _) in LEXICON.items() if kind in _VERBS])})\b"
)
_SPEAKERS = word_list("""i me my we us our you your there someone nobody everything nothing however also police staff
    again back if whether why what how no both""")
_NAMES_TOO = frozenset(
    word_list("""april august banks block boss branch carry case cash chance child cross day downs drew early friend
    gift good hand harding harm head herring high holder home hope house jan january job jules july june key law lead
    link little lock long low major manly manning march may mays minor page post price read real rich sellers shell
    short small son stage story street strong sunday swift tiny trace true way weeks wells will worth""")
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
    """The placeholders of one draft, such as [ACCOUNT_1], and what each stands for."""

    def __init__(self, names: NameTagger) -> None:
        self.names, self.index = names, names.index
        self.placeholders: dict[Party | str | tuple[str], str] = {}
        self.meanings: dict[str, tuple[str, str]] = {}  # the noun, if any, and the name
        self.counts = Counter[str]()
        sheet = self.index.sheet
        self.years = {day.year for day in self.index.days}
        self.years |= {each.at.year for each in sheet.notes} | {each.at.year for each in sheet.facts}
        known: list[tuple[str, Party | ActivityRow | None]] = [
            (name, party) for party in self.index.parties for name in spellings_of(party)
        ]
        known += [(entry.id, entry) for entry in sheet.transactions]
        people = [name for each in sheet.particulars for name in each.names]
        people += [each.author for each in sheet.notes] + [each.author for each in sheet.facts]
        known += [(part, None) for name in people for part in {name, *name.split()}]
        known += [(detail, None) for each in sheet.particulars if each.names or each.entity for detail in each.details]
        self.known = Gazetteer(known)

    def _placeholder(self, key: Party | str | tuple[str], label: str, noun: str, name: str) -> str:
        if key not in self.placeholders:
            self.counts[label] += 1
            self.placeholders[key] = f"[{label}_{self.counts[label]}]"
            self.meanings[self.placeholders[key]] = (noun, name)
        return self.placeholders[key]

    def party(self, party: Party) -> str:
        label = "_".join(re.findall("[A-Z]+", party.type.upper())) or "PARTY"
        return self._placeholder(party, label, humanize.noun(party.type), short_name(party.name))

    def transaction(self, entry: ActivityRow) -> str:
        return self._placeholder((entry.id,), "TRANSACTION", "transaction", short_name(entry.id))

    def private(self, text: str) -> str:
        return self._placeholder(text, "PRIVATE", "", text)

    def redact(self, text: str) -> str:
        """Only plain words, amounts, small numbers and dates near the case's stay as they are."""
        source = TokenSource(text.replace("\0", " "))
        for found in _CONTACTS.finditer(source.remaining):
            exact = [each for _, each in self.known.known.get(normalise(found[0]), []) if isinstance(each, Party)]
            source.take(Tag.NAME, *found.span(), exact[0] if exact else None)
        self._take_known(source, short_numbers=False)
        self._keep_figures(source)
        self._take_known(source, short_numbers=True)
        for found in _RUNS.finditer(source.remaining):
            source.take(Tag.NAME, *found.span())
        for found in _WORD.finditer(source.remaining):
            before, after = source.text[max(0, found.start() - 30) : found.start()], source.text[found.end() :][:30]
            if not self._is_safe_word(found[0], before, after):
                source.take(Tag.NAME, *found.span())
        hidden = _joined(sorted((t for t in source.tokens if t.tag is Tag.NAME), key=lambda token: token.start), text)
        pieces, reached = [], 0
        for token in hidden:
            if isinstance(token.value, Party):
                placeholder = self.party(token.value)
            elif token.value:
                placeholder = self.transaction(token.value)
            else:
                placeholder = self.private(text[token.start : token.end])
            pieces += [text[reached : token.start], placeholder]
            reached = token.end
        return "".join([*pieces, text[reached:]])

    def _take_known(self, source: TokenSource, short_numbers: bool) -> None:
        for start, end, meanings in list(self.known.find(source.remaining, whole=False)):
            written, key = source.remaining[start:end], normalise(source.remaining[start:end])
            if "\0" in written or (key.isdigit() and len(key) < 7) != short_numbers:
                continue
            weak = (len(key) < 3 and (key.isdigit() or is_common_word(key))) or (written.islower() and key in LEXICON)
            if not weak or self.names.label_before(source.text, start):
                source.take(Tag.NAME, start, end, meanings[0])

    def _keep_figures(self, source: TokenSource) -> None:
        figures = TokenSource(source.remaining)
        DateTagger(figures, self.index.distinct_days).take()
        take_amounts(figures, self.index.currencies)
        for token in figures.tokens:
            written, before = source.remaining[token.start : token.end], source.text[: token.start][-8:]
            personal = token.tag is Tag.DATE and self._may_identify(token, written, before)
            source.take(Tag.NAME if personal or re.search(r"\d{9}", written) else token.tag, token.start, token.end)
        for found in _FIGURES.finditer(source.remaining):
            source.take(Tag.AMOUNT, *found.span())

    def _may_identify(self, date: Token, written: str, before: str) -> bool:
        """A date far from the case's may be a date of birth, and a month's name on its own may be a person's."""
        years = [int(year) for year in re.findall(r"\b(?:19|20)\d\d\b", written)]
        years += [date.value.first.year] if date.is_date("day") else []
        far = any(all(abs(year - each) > 1 for each in self.years) for year in years)
        bare_month = date.is_date("month") and not re.search(r"\d", written)
        return far or bool(date.value.fault) or (bare_month and not re.search(r"(?i)\b(?:in|during|of) $", before))

    def _is_safe_word(self, word: str, before: str, after: str) -> bool:
        if word.isdecimal():
            return len(word) < 3 and not self.names.label.search(before)
        if word in _ACRONYMS:
            return True
        if not is_common_word(word.replace("\u2019", "'")) or _TITLE.search(before):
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
            describes = following in self.index.nouns or LEXICON.get(following, (None,))[0] is Tag.THING
            return not describes and not (word in ("may", "will") and _AFTER_A_MODAL.match(after))
        bare = _OF_A_PERSON.search(before) or re.match(r"['\u2019]s\b", after)
        return bool(bare or (not before.strip() and _SPEAKS.match(after))) and not self._is_no_name(word)

    def _is_no_name(self, word: str) -> bool:
        return word in LEXICON or word in self.index.nouns or word in _SPEAKERS

    def restore(self, text: str) -> str:
        """A placeholder that was never given out stays, and the checker then finds it to be no name of the case."""

        def restored(found: re.Match[str]) -> str:
            key = (found[1] or found[2]).upper().replace("\\", "").replace(" ", "_")
            if (meaning := self.meanings.get(f"[{key}]")) is None:
                return found[0] if found[2] else f"[{key}]"
            noun, name = meaning
            before = text[: found.start()]
            labelled = self.names.label_before(text, found.start())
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
