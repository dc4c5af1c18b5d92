"""A model's sentence as edits to the composed one: how much they change, and which of them the guard accepts."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations

from investigations.reports.composer import SlotKind, Statement
from investigations.reports.llm.guard import LONGEST, SLOT, TOKEN, fault_in, is_at, tokens_of
from investigations.reports.llm.thesaurus import thesaurus

MOST_EDITS = 8  # with more, the sentence stands or falls whole
MOST_UNDONE = 2
# By a slot's kind, what a model tends to put before and after it, though its text has or needs no such word.
REPEATED = {
    SlotKind.PERIOD: (
        "(?:(?:during|over|in|on|within|for|throughout|across) )?(?:the )?(?:period (?:of )?)?",
        r"(?: period\b)?",
    ),
    SlotKind.COUNT: ("(?:the )?", r"(?: (?:transaction|payment|transfer|instance|occasion|time|case)s\b)?"),
    SlotKind.AMOUNT: ("(?:the )?", r"(?: (?:amount|dollars)\b)?"),
    SlotKind.DURATION: ("", r"(?: (?:days|period)\b)?"),
    SlotKind.ID: ("(?:the )?(?:transaction )?", ""),
}


def share_changed(composed: Sequence[str], worded: Sequence[str]) -> float:
    """The share of both texts' words that they don't have in common, in order. A slot is one word."""
    before, after = (re.findall(r"[\w'-]+", " ".join(each).lower()) for each in (composed, worded))
    return 1 - SequenceMatcher(None, before, after, autojunk=False).ratio()


def mended(written: str, statement: Statement) -> str:
    """Without the words that a slot brings along, which the model can't see: "during the {period}" is "{period}"."""
    written = SLOT.sub(lambda found: found[0].lower(), written)
    written = re.sub(r"\bover (?=\{count)", "across ", written)  # or it may be read as "more than"
    if role := re.search(r" as (?:an? )?(?=\w+\.$)", statement.template):
        written = written.replace(" as the ", role[0])  # there may be other mules
    for name, slot in statement.slots.items():
        before, after = REPEATED.get(slot.kind, ("(?:the )?", ""))
        around = re.compile(rf"(?i)(?:\b{before})?\{{{name}\}}{after}")
        if all(each == f"{{{name}}}" for each in around.findall(statement.template)):
            written = around.sub(f"{{{name}}}", written)
    return written


def without_refused_edits(written: str, statement: Statement) -> str:
    """The sentence with the composer's words back in one or two places, if the guard accepts that. Else nothing."""
    before, after = (TOKEN.findall(each[:1].lower() + each[1:LONGEST]) for each in (statement.template, written))
    pieces = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    edits = [piece for piece in pieces if piece[0] != "equal"]

    def undoing(undone: Sequence[object]) -> str:
        words = (before[p[1] : p[2]] if p in undone else after[p[3] : p[4]] for p in pieces)
        text = re.sub(r" (?=[,.)])|(?<=\() ", "", " ".join(word for part in words for word in part))
        return text[:1].upper() + text[1:]

    for number in range(1, min(MOST_UNDONE + 1, len(edits)) if len(edits) <= MOST_EDITS else 0):
        if accepted := [each for each in map(undoing, combinations(edits, number)) if not fault_in(each, statement)]:
            return max(accepted, key=lambda each: share_changed([statement.template], [each]))
    return ""


def is_in(phrase: str, templates: Sequence[str]) -> bool:
    return any(re.search(rf"(?i)(?<!\w){re.escape(phrase)}(?!\w)", each) for each in templates)


def suggested_edits(statement: Statement, turn: int) -> dict[str, str]:
    """Phrases of the statement, each with one that the guard accepts for it. Each `turn` has others."""
    tokens, suggestions = tokens_of(statement.template, statement.slots), thesaurus().suggestions
    found, place = {}, 0
    while place < len(tokens):
        old = max(
            (each for each in suggestions if suggestions[each] and is_at(each, tokens, place)), key=len, default=()
        )
        if old:
            said, new = tokens[place : place + len(old)], suggestions[old][turn % len(suggestions[old])]
            slots = {kind: str(each) for kind, each in zip(old, said, strict=True) if each.slot}
            found[" ".join(map(str, said))] = " ".join(slots.get(word, word) for word in new)
        place += len(old) or 1
    return found
