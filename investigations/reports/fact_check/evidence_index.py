"""An index of the evidence sheet's transactions by party, role, day and outcome, with measures of any set of them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date
from decimal import MAX_PREC, Decimal, localcontext
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from graphml import humanize
from investigations.activity import ActivityRow, Party, moved, period, shared_identifiers
from investigations.reports.evidence import Evidence
from investigations.reports.fact_check.lexicon import FAMILY, NOUNS, ROLE
from investigations.reports.fact_check.quantities import BOUNDS, Fit, Quantity
from investigations.reports.fact_check.tokens import Token

Rows = frozenset[int]  # places in the sheet's transactions, and so in time order
Parties = frozenset[Party]
Key = TypeVar("Key")


@cache
def type_noun(entity_type: str) -> str:
    return humanize.noun(entity_type).lower()


@cache
def family(noun: str) -> str | None:
    """By the last telling word: a "sender account" and an "account id" are both accounts."""
    words = re.findall("[a-z]+", noun)
    return FAMILY.get(" ".join(words[:2])) or next((FAMILY[word] for word in reversed(words) if word in FAMILY), None)


class EvidenceIndex:
    def __init__(self, sheet: Evidence) -> None:
        self.sheet, self.entries, self.zone = sheet, sheet.transactions, ZoneInfo(sheet.timezone)
        self.everything: Rows = frozenset(range(len(self.entries)))
        self.days = [entry.time.date() for entry in self.entries]
        self.by_day = self.split(self.everything, lambda entry: [entry.time.date()])
        self.zone_names = {entry.time.astimezone(self.zone).tzname() or "" for entry in sheet.rows}
        self._by_size = sorted((abs(entry.amount), row) for row, entry in enumerate(self.entries))
        self.currencies = {entry.currency for entry in self.entries if entry.currency}
        outcomes = defaultdict(frozenset[int], self.split(self.everything, lambda entry: [entry.outcome]))
        self.with_status: dict[str, Rows] = {
            "done": outcomes["completed"],
            "tried": outcomes["attempted"],
            "failed": outcomes["attempted"],
            "pending": outcomes["pending"],
            "unfinished": self.everything - outcomes["completed"],
            "either": self.everything,
        }
        self.refunds: Rows = frozenset(row for row, entry in enumerate(self.entries) if entry.amount < 0)
        self.by_role = {role: self.split(self.everything, _PARTIES_IN[role]) for role in _PARTIES_IN}
        self.parties: Parties = frozenset(self.by_role["any"])
        self.transactors: Parties = frozenset({*self.by_role["payer"], *self.by_role["payee"]})
        self.members = {member.party: member for member in [*sheet.subjects, *sheet.victims]}
        self.named_parties = self.parties | {party for event in sheet.all_events for party in event.parties.values()}
        self.named_days = {*self.by_day, *(event.time.date() for event in sheet.all_events)}
        self.types = {type_noun(party.type) for party in self.named_parties}
        self.nouns = NOUNS | {form: noun for noun in self.types for form in (humanize.plural(noun), noun)}
        # A narrative asks the same of the same few sets again and again.
        self.called, self.totals = cache(self._called), lru_cache(500)(self._totals)
        self.parties_in, self.rows_of = lru_cache(500)(self._parties_in), lru_cache(500)(self._rows_of)
        self.side_of, self.extreme = lru_cache(500)(self._side_of), lru_cache(500)(self._extreme)
        self.in_words = lru_cache(50)(self._in_words)
        self.fitting, self.parts = lru_cache(500)(self._fitting), lru_cache(50)(self._parts)

    @cached_property
    def shared(self) -> Parties:
        return frozenset(shared_identifiers(self.entries))

    def at(self, rows: Iterable[int]) -> list[ActivityRow]:
        return [self.entries[row] for row in sorted(rows)]

    def split(self, rows: Rows, keys: Callable[[ActivityRow], Iterable[Key]]) -> dict[Key, Rows]:
        found = defaultdict(list)
        for row in rows:
            for key in keys(self.entries[row]):
                found[key].append(row)
        return {key: frozenset(each) for key, each in found.items()}

    def matching(self, token: Token) -> Rows:
        """The transactions that a party in its role, a date, a time, an id or an outcome allows."""
        if token.kind in ("party", "group"):
            return self.rows_of(token.value, token.role)
        if token.listed:
            return frozenset().union(*map(self.matching, token.listed))
        if token.kind == "date":
            days = [day for day in self.by_day if token.value.first <= day <= token.value.last]
            return frozenset().union(*(self.by_day[day] for day in days))
        if token.kind == "time":
            first, length = token.value.first, (token.value.last - token.value.first) % 86_401
            clock = (entry.time.hour * 3600 + entry.time.minute * 60 + entry.time.second for entry in self.entries)
            return frozenset(row for row, second in enumerate(clock) if (second - first) % 86_400 <= length)
        return frozenset(token.value) if token.kind == "row" else self.with_status[token.kind]

    def select(self, tokens: Iterable[Token]) -> Rows:
        return self.everything.intersection(*map(self.matching, tokens))

    def _extreme(self, rows: Rows, rank: str) -> Rows:
        """The first, last, largest or smallest, with any that tie."""
        by_time = rank in ("first", "last", "begin", "end")
        key = {
            row: self.entries[row].time.timestamp() if by_time else abs(self.entries[row].base_amount) for row in rows
        }
        best = (min if rank in ("first", "begin", "smallest") else max)(key.values(), default=None)
        return frozenset(row for row in rows if key[row] == best)

    def spans(self, amounts: Quantity, rows: Rows, least: Fit) -> bool:
        """Whether a range runs from the smallest to the largest of those in its currency."""
        own = sorted(abs(entry.amount) for entry in self.at(rows) if amounts.is_in(entry.currency))
        return bool(own and amounts.upper and amounts.fit(own[0]) >= least and amounts.upper.fit(own[-1]) >= least)

    def days_of(self, rows: Rows) -> tuple[date, date]:
        return self.days[min(rows)], self.days[max(rows)]

    def total_fit(self, amount: Quantity, rows: Rows, *, average: bool = False) -> Fit:
        totals = [total for currency, total in self.totals(rows).items() if amount.is_in(currency)]
        if average:
            totals = [(total / len(rows)).quantize(Decimal("0.01"), "ROUND_HALF_UP") for total in totals]
        return max(map(amount.fit, totals), default=Fit.NO)

    def holders(self, identifiers: Parties, rows: Rows) -> Parties:
        """Those who used the identifiers in these transactions."""
        return self.parties_in(rows & self.rows_of(identifiers, "any"), self.side_of(identifiers)) & self.transactors

    def foremost(self, role: str) -> tuple[Parties, Parties]:
        """The payers or payees with the most completed money, and those with the most transactions."""
        sides, done = self.by_role[role], self.with_status["done"]
        money = {party: sum(self.entries[row].base_amount for row in rows & done) for party, rows in sides.items()}
        most, busiest = max(money.values(), default=0), max(map(len, sides.values()), default=0)
        return frozenset(p for p in sides if money[p] == most), frozenset(p for p in sides if len(sides[p]) == busiest)

    def _side_of(self, identifiers: Parties) -> str:
        """Whose they are: the payer's or the payee's, or "any" if that varies."""
        entries = self.at(self.rows_of(identifiers, "any"))
        links = {
            name in entry.payee_links
            for entry in entries
            for name in entry.parties
            if entry.parties[name] in identifiers
        }
        return "any" if len(links) != 1 else "payee" if links.pop() else "payer"

    def seconds(self, rows: Rows) -> int:
        return int((self.entries[max(rows)].time - self.entries[min(rows)].time).total_seconds())

    def _in_words(self, rows: Rows) -> str:
        return f"{period(self.at(rows))}: {moved(self.at(rows))}"

    def _rows_of(self, parties: Parties, role: str) -> Rows:
        found = self.by_role[role or "any"]
        return frozenset().union(*(found[party] for party in parties if party in found))

    def _parties_in(self, rows: Rows, role: str) -> Parties:
        return frozenset(party for row in rows for party in _PARTIES_IN[role or "any"](self.entries[row]))

    def _totals(self, rows: Rows) -> dict[str | None, Decimal]:
        sums: dict[str | None, Decimal] = defaultdict(Decimal)
        with localcontext(prec=MAX_PREC):
            for row in rows:
                sums[self.entries[row].currency] += self.entries[row].amount
        return sums

    def _fitting(self, amount: Quantity, least: Fit) -> Rows:
        """The transactions whose own amount this may be."""
        sizes, value = self._by_size, abs(amount.value)
        low, high = value * Decimal("0.8") - amount.step, value * Decimal("1.2") + amount.step  # beyond any rounding
        ends = [amount]
        if amount.upper:
            ends = [Quantity(amount.value, hedge="at least"), Quantity(amount.upper.value, hedge="at most")]
        elif amount.hedge not in BOUNDS:
            sizes = sizes[bisect_left(sizes, (low, 0)) : bisect_left(sizes, (high, len(sizes)))]
        priced = ((row, self.entries[row].amount) for _, row in sizes if amount.is_in(self.entries[row].currency))
        return frozenset(row for row, own in priced if all(end.fit(own) >= least for end in ends))

    def _parts(self, rows: Rows) -> set[Rows]:
        """The parts that someone might tell of: each party's in each role, each pair's and each day's."""
        keys: list[Callable[[ActivityRow], Iterable[Any]]] = [*_PARTIES_IN.values()]
        keys += [lambda entry: [(entry.payer, entry.payee)], lambda entry: [entry.time.date()]]
        return {part for key in keys for part in self.split(rows, key).values()}

    def _called(self, noun: str) -> Parties:
        match role := ROLE.get(noun) if noun not in self.types else None:
            case "payer" | "payee":
                return self.parties_in(self.everything, role)
            case "party" | "identifier":
                return self.transactors if role == "party" else self.parties - self.transactors
            case "subject" | "victim":
                members = self.sheet.victims if role == "victim" else self.sheet.subjects
                return frozenset(each.party for each in members)
            case "mule" | "organiser":
                return frozenset(party for party, member in self.members.items() if member.role == role)
        if noun in self.types:  # where the data has both users and accounts, say, they are different things
            return frozenset(party for party in self.parties if type_noun(party.type) == noun)
        return frozenset(party for party in self.parties if family(type_noun(party.type)) == family(noun))


_PARTIES_IN: dict[str, Callable[[ActivityRow], Iterable[Party]]] = {
    "payer": lambda entry: [entry.payer] if entry.payer else [],
    "payee": lambda entry: [entry.payee] if entry.payee else [],
    "any": lambda entry: entry.parties.values(),
}
