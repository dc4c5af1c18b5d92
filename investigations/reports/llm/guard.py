"""The guard, which accepts a model's sentence only if steps that keep the meaning lead to it from the composed one.

The steps are few: turn the sentence round (`TURNS`), move a phrase such as "on {date}" within its clause, and put
one of the `thesaurus`'s equivalents for a phrase. So the guard needs no list of what a model might get wrong.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from investigations.reports.composer import Slot, Statement
from investigations.reports.llm.thesaurus import Phrase, thesaurus

LONGEST = 600  # characters
SLOT = re.compile(r"\{(\w+)\}")
TOKEN = re.compile(r"\{\w+\}|[A-Za-z]+(?:['-][A-Za-z]+)*|\S")
_S = r"(\{\w+\})"
# Other ways to build the same statement, which may follow one another.
TURNS = [
    (rf"(paid|sent) {_S}(?=.* in {_S})", r"\1 a total of \2"),
    (rf"(?:paid|sent) {_S}(?=[^,]* \({_S}\))", r"made a payment of \1"),
    (rf"{_S} (in turn |)(paid|sent) ((?:a further |a total of )?{_S})", r"\2\4 was \3 by \1"),
    (
        rf"{_S} (in turn |)(?:paid|sent) ((?:a further |a total of )?{_S}(?: back)?) to {_S}",
        r"\5 \2received \3 from \1",
    ),
    (rf"{_S} (in turn |)sent ((?:a further |a total of )?{_S}) back", r"\1 \2returned \3"),
    (rf"^{_S} was used by {_S}", r"\2 used \1"),
    (rf"^the investigation identified {_S}(?= as an? )", r"\1 was identified by the investigation"),
    (rf"^the investigation identified {_S}(?! as an? )", r"\1 were identified by the investigation"),
    (rf"(of these) was for ({_S}(?: (?:from|to) {_S})*) (?=on |at )", r"\1, totaling \2, occurred "),
    (r"^the largest of these(?=,| was)", "of these, the largest"),
    (rf"(a payment of {_S}) went", r"\1 was sent"),
    (rf"((?:totaling|net total of) {_S}) went", r"\1 were sent"),
    (r"in which money returns (through intermediaries) (to where it set out)", r"in which money returns \2 \1"),
    (rf"(recipient.*), with {_S}", r"\1, receiving \2"),
    (rf"(source.*), with {_S}", r"\1, sending \2"),
    (r"in which money returns", "with money returning"),
    (rf"^(the (?:subject|victim)s?) (is|are) {_S}\.", r"\3 \2 \1."),
    (rf"^(transaction monitoring) raised {_S}", r"\2 was raised by \1"),
]
# Bad grammar that such steps can lead to, in tokens' keys.
SLIPS = re.compile(
    r"""\b(?: a\ [aeiou]\w+ | an\ [b-df-hj-np-tv-z]\w+ | (?P<word>[a-z]+)\ (?P=word)
    | (?:the|this|these|an?)\ (?:the|this|these|an?) | the\ (?:is|are|was|were|had|of|to|from|in|on|and|[,.(])
    | (?:are|were)\ an?(?!\ total) | (?:is|was|an?)\ (?:money\ )?[a-z]+[^su\W]s\ \.
    | (?:is|was|were|are|be)\ (?:mule|organi.er)
    | have\ (?:was|were) | money\ (?:are|were) | funds\ (?:is|was|returns|comes|flows|goes|moves|circulates|cycles)
    | (?:transferred|sent|remitted|transmitted|disbursed|dispatched|paid\ out)\ (?:NAME|any\ of)
    )(?!\w)""",
    re.VERBOSE,
)
# A phrase that moves stays between these, so that it says nothing of another clause.
CLAUSE_STARTS = {
    "and",
    "because",
    "compared",
    "which",
    "with",
    "receiving",
    "sending",
    "as",
    "including",
    "reversals",
    "that",
    "before",
}


@dataclass(frozen=True)
class Token:
    key: str  # a word in lower case, a mark, or a slot's kind in capitals
    slot: str = ""

    def __str__(self) -> str:
        return f"{{{self.slot}}}" if self.slot else self.key


Tokens = tuple[Token, ...]


def fault_in(written: str, statement: Statement) -> str:
    """Why the model's template can't stand for the statement's, or nothing if it can."""
    if not written:
        return "The answer has no such sentence."
    if len(written) > max(LONGEST, 2 * len(statement.template)):
        return "It is far too long."
    wanted, given = (Counter(SLOT.findall(each)) for each in (statement.template, written))
    if extra := given - wanted:
        return f"It adds the slot {{{next(iter(extra))}}}."
    if lost := wanted - given:
        return f"It leaves out the slot {{{next(iter(lost))}}}."
    own = TOKEN.findall(statement.template)
    for word in TOKEN.findall(written):
        if word not in own and not re.fullmatch(r"[A-Za-z][a-z'-]*|[,()]", word):
            return f"It has a figure, name or sign of its own: “{word}”."
    if not re.fullmatch(r"[^()]*(?:\([^()]*\)[^()]*)*", written):
        return "Its brackets don't match."
    tokens = tokens_of(written, statement.slots)
    reached = max(_Derivation(form, tokens).furthest() for form in _forms(statement))
    if reached < len(tokens):
        rest = " ".join(map(str, tokens[reached : reached + 4])).replace(" ,", ",").replace(" .", ".")
        return f"It may not mean the same, from “{rest}”." if rest != "." else "It leaves something out."
    if slips := _slips(tokens) - _slips(tokens_of(statement.template, statement.slots)):
        return f"Its grammar is wrong at “{min(slips).lower()}”."
    return ""


def _slips(tokens: Tokens) -> set[str]:
    return {found[0] for found in SLIPS.finditer(" ".join(token.key for token in tokens))}


def tokens_of(template: str, slots: Mapping[str, Slot]) -> Tokens:
    return tuple(
        Token(slots[each[1:-1]].kind.name, each[1:-1]) if SLOT.fullmatch(each) else Token(each.lower())
        for each in TOKEN.findall(template)
    )


def _forms(statement: Statement) -> Iterator[Tokens]:
    forms = {statement.template[:1].lower() + statement.template[1:]}
    for old, new in TURNS:
        forms |= {re.sub(old, new, form, count=1) for form in forms}
    return (tokens_of(form, statement.slots) for form in forms)


def is_at(phrase: Phrase, tokens: Tokens, place: int) -> bool:
    """In a phrase, PARTY is a name or a count: many parties are counted."""
    found = tokens[place : place + len(phrase)]
    return len(found) == len(phrase) and all(
        key == token.key or (key == "PARTY" and token.key in ("NAME", "COUNT"))
        for key, token in zip(phrase, found, strict=True)
    )


def _slots(tokens: Tokens) -> list[str]:
    return [token.slot for token in tokens if token.slot]


class _Derivation:
    """A search for steps from the composed tokens to the written ones, from left to right."""

    def __init__(self, composed: Tokens, written: Tokens) -> None:
        self.written = written
        fixed: list[Token] = []
        taken: list[tuple[Tokens, int]] = []
        place = 0
        while place < len(composed):
            if length := max((len(p) for p in thesaurus().movable if is_at(p, composed, place)), default=0):
                taken.append((composed[place : place + length], len(fixed)))
            elif composed[place].key != ",":
                fixed.append(composed[place])
            place += length or 1
        self.fixed = tuple(fixed)
        self.moving = [(phrase, self._landings(home)) for phrase, home in taken]

    def _landings(self, home: int) -> set[int]:
        """Where among the fixed tokens a phrase may stand: at home, at its clause's ends, or beside a slot there."""
        fixed = self.fixed
        starts = [place for place, token in enumerate(fixed) if token.key in (*CLAUSE_STARTS, ".")]
        first = max((place + 1 for place in starts if place < home), default=0)
        last = min((place for place in starts if place >= home), default=home)
        beside = {side for place in range(first, last) if fixed[place].slot for side in (place, place + 1)}
        return {home, first, last, *beside}

    def furthest(self) -> int:
        """How many of the written tokens can be accounted for. The full stop counts only once all is said."""
        start = (0, 0, frozenset(range(len(self.moving))))
        seen, waiting = {start}, [start]
        while waiting:
            said, read, unsaid = waiting.pop()
            steps = {(*step, unsaid) for step in self._steps(self.fixed, said, read)}
            for number in unsaid:
                phrase, landings = self.moving[number]
                if said in landings:
                    steps |= {(said, end, unsaid - {number}) for end in self._ends(phrase, read)}
            steps = {
                each for each in steps if each[1] < len(self.written) or (each[0] == len(self.fixed) and not each[2])
            }
            waiting += steps - seen
            seen |= steps
        return max(read for _, read, _ in seen)

    def _ends(self, phrase: Tokens, start: int) -> set[int]:
        seen, waiting = {(0, start)}, [(0, start)]
        while waiting:
            steps = set(self._steps(phrase, *waiting.pop())) - seen
            waiting += steps
            seen |= steps
        return {read for said, read in seen if said == len(phrase)}

    def _steps(self, composed: Tokens, said: int, read: int) -> Iterator[tuple[int, int]]:
        written, words = self.written, thesaurus()
        if said < len(composed):
            if composed[said : said + 1] == written[read : read + 1]:
                yield said + 1, read + 1
            for old, new in words.equivalents(composed[said].key):
                if is_at(old, composed, said) and is_at(new, written, read):
                    step = said + len(old), read + len(new)
                    if _slots(composed[said : step[0]]) == _slots(written[read : step[1]]):
                        yield step
        # "The {count}" and "as the mules" would say that there are no others.
        is_whole = bool(_slots(written[read + 1 : read + 2])) or Token("as") in written[read - 1 : read]
        for phrase in (*words.filler, *(words.openings if read == 0 else ())):
            if is_at(phrase, written, read) and not (is_whole and phrase == ("the",)):
                yield said, read + len(phrase)
