"""An index of the evidence sheet's transactions by party, role, day and outcome, for the checker's look-ups."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from zoneinfo import ZoneInfo

from graphml import humanize
from investigations.activity import ActivityRow, Party, shared_identifiers
from investigations.reports.evidence import Evidence
from investigations.reports.fact_check.lexicon import FAMILY, NOUNS, ROLE
from investigations.reports.fact_check.tokens import UNFINISHED, Token

Rows = frozenset[int]  # places in the sheet's transactions, and so in time order


@cache
def type_noun(entity_type: str) -> str:
    return humanize.noun(entity_type).lower()


@cache
def _family(entity_type: str) -> str | None:
    """By the type's last telling word: `sender_account` and `account_id` are both accounts."""
    words = re.findall("[a-z]+", type_noun(entity_type))
    return FAMILY.get(" ".join(words[:2])) or next((FAMILY[word] for word in reversed(words) if word in FAMILY), None)


class EvidenceIndex:
    def __init__(self, sheet: Evidence) -> None:
        self.sheet, self.entries, self.zone = sheet, sheet.transactions, ZoneInfo(sheet.timezone)
        self.everything: Rows = frozenset(range(len(self.entries)))
        self.days = [entry.time.date() for entry in self.entries]
        self.distinct_days = set(self.days)
        self.completed: Rows = frozenset(row for row, entry in enumerate(self.entries) if entry.completed)
        self.pending: Rows = frozenset(row for row, entry in enumerate(self.entries) if entry.pending)
        self.attempted: Rows = self.everything - self.completed - self.pending
        self.by_outcome = {"completed": self.completed, "pending": self.pending, "attempted": self.attempted}
        self.currencies = {entry.currency for entry in self.entries if entry.currency}
        self.rows: dict[str, dict[Party, set[int]]] = {role: defaultdict(set) for role in ("payer", "payee", "any")}
        for row, entry in enumerate(self.entries):
            for role, found in self.rows.items():
                for party in in_role(entry, role):
                    found[party].add(row)
        self.parties = list(self.rows["any"])
        self.transactors = {*self.rows["payer"], *self.rows["payee"]}
        self.roles = {member.party: member.role for member in [*sheet.subjects, *sheet.victims]}
        self.subjects, self.victims = ({each.party for each in side} for side in (sheet.subjects, sheet.victims))
        self.types = {type_noun(party.type) for party in self.parties}
        self.nouns = NOUNS | {form: noun for noun in self.types for form in (humanize.plural(noun), noun)}
        self._called: dict[str, frozenset[Party]] = {}

    @cached_property
    def shared(self) -> Rows:
        """The transactions that have an identifier in common with another payer's."""
        return self.rows_of(shared_identifiers(self.entries), "any")

    def rows_of(self, parties: Iterable[Party], role: str) -> Rows:
        found = self.rows.get(role, self.rows["any"])
        return frozenset().union(*(found[party] for party in parties if party in found))

    def with_status(self, status: Token) -> Rows:
        """What was only said not to be completed may be pending."""
        if UNFINISHED in status.marks:
            return self.everything - self.completed
        return self.by_outcome.get(status.value, self.everything)

    def at(self, rows: Iterable[int]) -> list[ActivityRow]:
        return [self.entries[row] for row in sorted(rows)]

    def may_be_called(self, party: Party, noun: str) -> bool:
        if noun == type_noun(party.type):
            return True
        if role := ROLE.get(noun):
            return self._has_role(party, role)
        family, named = _family(party.type), FAMILY.get(noun) or _family(noun)
        if family is None:
            return party in self.transactors and named in ("holder", "business")
        # Where the data has both users and accounts, say, they are different things.
        return family == named and noun not in self.types

    def called(self, noun: str) -> frozenset[Party]:
        if noun not in self._called:
            self._called[noun] = frozenset(party for party in self.parties if self.may_be_called(party, noun))
        return self._called[noun]

    def _has_role(self, party: Party, role: str) -> bool:
        match role:
            case "payer" | "payee":
                return party in self.rows[role]
            case "party" | "identifier":
                return (party in self.transactors) == (role == "party")
            case "subject" | "victim":
                return party in (self.subjects if role == "subject" else self.victims)
        return role == "entity" or self.roles.get(party) == role


def in_role(entry: ActivityRow, role: str) -> Iterable[Party]:
    if role in ("payer", "payee"):
        return [party] if (party := entry.payer if role == "payer" else entry.payee) else []
    return entry.parties.values()
