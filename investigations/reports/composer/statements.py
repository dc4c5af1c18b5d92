"""A narrative's plan: paragraphs of statements, each a template whose names and figures are slots."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import count
from string import Formatter

from investigations.reports.narrative_text import Cited


class Topic(StrEnum):
    """What a paragraph is about, in the narrative's order. A topic may take several paragraphs."""

    SUMMARY = "summary"
    SUBJECTS = "subjects"
    MOVEMENT = "movement"
    LINKS = "links"
    OUTSIDE_FACTS = "outside facts"
    GROUNDS = "grounds"
    RESPONSE = "response"
    RECORDS = "records"


class SlotKind(StrEnum):
    NAME = "name"  # a party, a list of parties, or the filer: "Emil Lowell (7655)", "device d-17"
    AMOUNT = "amount"  # "USD 80.00", "EUR 5.00 and USD 80.00"
    DATE = "date"  # "3 March 2024"
    PERIOD = "period"  # with its preposition: "on 3 March 2024", "between 3 and 9 March 2024"
    TIME = "time"  # "14:05"
    DURATION = "duration"  # "3 hours"
    COUNT = "count"  # with its noun: "12 payments"
    ID = "id"  # of a transaction, an alert, a case or a time zone
    QUOTE = "quote"  # a person's own words


@dataclass(frozen=True)
class Slot:
    kind: SlotKind
    text: str
    is_typed: bool = False  # it holds what a person entered, and the data doesn't have


@dataclass(frozen=True)
class Statement:
    """One sentence. Its template, such as "{payer} paid {amount}.", holds no name, figure or user's text."""

    template: str
    slots: Mapping[str, Slot] = field(default_factory=dict)
    evidence: tuple[str, ...] = ()  # the ids of evidence_items
    is_inference: bool = False  # it goes beyond the evidence, and so is for a person to judge

    @property
    def text(self) -> str:
        return fill(self.template, self.slots)

    @property
    def cited(self) -> Cited:
        return self.text, self.evidence


@dataclass(frozen=True)
class Paragraph:
    topic: Topic
    statements: tuple[Statement, ...]

    @classmethod
    def of(cls, topic: Topic, statements: Iterable[Statement]) -> "Paragraph":
        """Renames slots, so that throughout the paragraph one name stands for one text."""
        taken: dict[str, Slot] = {}
        renamed = []
        for statement in statements:
            names = {}
            for name, slot in statement.slots.items():
                candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
                names[name] = next(each for each in candidates if taken.setdefault(each, slot) == slot)
            template = statement.template.format_map({old: f"{{{new}}}" for old, new in names.items()})
            renamed.append(replace(statement, template=template, slots={new: taken[new] for new in names.values()}))
        return cls(topic, tuple(renamed))

    @property
    def slots(self) -> dict[str, Slot]:
        return {name: slot for statement in self.statements for name, slot in statement.slots.items()}

    @property
    def evidence(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(id for statement in self.statements for id in statement.evidence))

    @property
    def cited(self) -> list[Cited]:
        return [statement.cited for statement in self.statements]


def say(template: str, *evidence: str, **slots: Slot) -> Statement:
    """A statement with its full stop, and only those of the slots that the template names."""
    named = [name for _, name, _, _ in Formatter().parse(template) if name]
    text = _capitalised(template) + ("" if template.endswith('."') else ".")
    return Statement(text, {name: slots[name] for name in named}, tuple(dict.fromkeys(evidence)))


def infer(template: str, *evidence: str, **slots: Slot) -> Statement:
    return replace(say(template, *evidence, **slots), is_inference=True)


def fill(template: str, slots: Mapping[str, Slot]) -> str:
    """The template with its slots' texts, as a sentence."""
    text = _capitalised(template.format_map({name: slot.text for name, slot in slots.items()}))
    return text[:-1] if text.endswith("..") else text  # a name such as "Acme Inc." ends it already


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
