"""A transaction's context: the history's queries as of its time, and the phrases that sentences are made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphml.clock import DAY, HOUR, MONTH, WEEK
from graphml.data import mapping as mappings
from graphml.data.cards import display_value
from graphml.history.borrowing import holders
from graphml.history.events import BAD, DECLINED, FIRST_OUTCOME, LABEL, NO_ENTITY, Ints
from graphml.history.index import History
from graphml.history.layout import MONEY, NO_LINK, PARTY, party_link, sides_of
from graphml.history.queries import EVER, HistoryQueries, MatchingRows
from graphml.humanize import count, event_noun, noun

MOST_READ = 5000  # of a list's entries, the newest. A hub has millions, and a live answer waits for its reasons
LONGEST_VALUE = 60
NO_ROWS = np.zeros(0, np.int64)
WHEN = {
    HOUR: "in the last hour",
    DAY: "in the last 24 hours",
    WEEK: "in the last 7 days",
    MONTH: "in the last 30 days",
    EVER: "in the past",
}


@dataclass(frozen=True)
class Statement:
    """One sentence, with the rows that show it and what its test should change."""

    text: str
    rows: Ints = field(default_factory=lambda: NO_ROWS)
    entities: tuple[int, ...] = ()  # to take out in its test, where it names no single one
    usual_row: int | None = None  # has the amount to test with
    untied_on: int = NO_LINK  # the link to blank on its rows, where that is its test

    @property
    def newest(self) -> Ints:
        return self.rows[-MOST_READ:]


class TransactionContext:
    """What was known around one transaction. A `link` holds an entity, and a `side` is where its past is read."""

    def __init__(
        self,
        history: History,
        mapping: mappings.Mapping,
        row: int,
        names: Mapping[int, str],
        columns: pl.DataFrame,
        with_benign: Ints | None = None,
    ) -> None:
        """`names` has entities' values and `columns` the row's feature columns. For `with_benign`, see `WhatIf`."""
        self.history, self.mapping, self.row, self.names, self.columns = history, mapping, row, names, columns
        self._with_benign = with_benign
        self.queries, self.links = HistoryQueries(history), history.schema.links
        self.time, self.party = int(history.times[row]), party_link(history.schema, mapping.source)
        self._table, self._holders = history.index.links, holders(history.index, np.array([row]))[0].tolist()

    def entity(self, link: int) -> int:
        """Its own or borrowed. On the link where another source has the same type of party, it is its party."""
        if link == NO_LINK:
            return NO_ENTITY
        link = self.party if self.is_party(link) else link
        return int(self.history.entities[self._holders[link], link])

    def holder(self, link: int) -> int:
        """The row that has its entity on a link: itself, or the event that it borrows from."""
        return int(self._holders[link])

    def party_of(self, link: int) -> int:
        """The party link of a link's source."""
        return int(self._table[link, PARTY])

    def is_party(self, link: int) -> bool:
        """Whether it is the party link of the row's source, or of another with the same type of party."""
        return link == self.party_of(link) and self.links[link].type == self.links[self.party].type

    def is_own(self, link: int) -> bool:
        return self.party_of(link) == self.party

    def moves_money(self, link: int) -> bool:
        return bool(self._table[link, MONEY])

    def noun(self, link: int) -> str:
        """What the rows on a link are called."""
        return "transaction" if self.moves_money(link) else event_noun(self.links[link].source)

    def entity_or_benign(self, link: int) -> int:
        """The link's entity, even if a benign mark hid it from the model."""
        if link == NO_LINK:
            return NO_ENTITY
        if not self.is_own(link):
            return self.entity(link)
        if self._with_benign is None:
            return int(self.queries.entities(np.array([self.row]))[0, link])
        return int(self._with_benign[link])

    def written(self, link: int) -> int:
        """The link itself, or the one that a near link is derived from."""
        return self.history.schema.near_links.get(link, link)

    def kind(self, link: int) -> str:
        return noun(self.links[link].type)

    def name_of(self, entity: int, link: int) -> str:
        return f"{self.kind(link)} {shortened(self.names[entity])}"

    def named(self, link: int) -> str:
        name = self.name_of(self.entity(link), link)
        return name if self.is_own(link) else f"{name} of its {self.noun(link)}"

    def named_on(self, link: int, side: int, in_source: bool = True) -> str:
        """Such as "account a1 as payee", where its type has other sides that the sentence doesn't count."""
        source = self._source_of(side) * in_source
        if len(self._fellows(side)) == 1:
            return self.named(link) + source
        role = self.links[side].role if self._is_sole(side) else noun(self.links[side].key)
        return f"{self.named(link)} as {role}{source}"

    def actor(self, link: int, side: int, in_source: bool = True) -> str:
        """As `named_on`, before a verb that already tells paying from receiving."""
        if self._is_sole(side):
            return self.named(link) + self._source_of(side) * in_source
        return self.named_on(link, side, in_source)

    def _is_sole(self, side: int) -> bool:
        """Whether it is its type's only payer, or only payee, in its source."""
        role = self.links[side].role
        return role != "identifier" and [self.links[each].role for each in self._fellows(side)].count(role) == 1

    def _fellows(self, side: int) -> list[int]:
        """The sides of its type in its source."""
        return [each for each in self.every_side(side) if self.party_of(each) == self.party_of(side)]

    def _source_of(self, side: int) -> str:
        """Needed where the type has rows of the same name in other sources, which the sentence doesn't count."""
        return "" if self.sides(side) == self._fellows(side) else self.in_source(side)

    def in_source(self, side: int) -> str:
        """Such as " in transfers", with the space. It is blank where no other source has the side's type."""
        if self.every_side(side) == self._fellows(side):
            return ""
        return " in this source" if self.is_own(side) else f" in {self.links[side].source or 'the first source'}"

    def every_side(self, link: int) -> list[int]:
        return sides_of(self.history.schema, link)

    def sides(self, link: int, like: int | None = None) -> list[int]:
        """Those of its type whose rows are called what the rows on `like` are, by default on the link itself."""
        name = self.noun(link if like is None else like)
        return [side for side in self.every_side(link) if self.noun(side) == name]

    def earlier(self, entity: int, side: int, within: int = EVER) -> Ints:
        """Its rows on one link, oldest first."""
        return self.queries.rows_before(entity, side, self.time, self.row, within)

    def declined(self, rows: Ints) -> NDArray[np.bool_]:
        return np.asarray(self.history.results[rows] == DECLINED)

    def refunds(self, rows: Ints) -> NDArray[np.bool_]:
        return np.asarray(self.queries.exact_amounts(rows) < 0)

    def by_result(self, rows: Ints, payments: str, both: str, attempts: str) -> str:
        """The words that fit the rows. A pending row counts as a payment, as it does for the model."""
        declined = self.declined(rows)
        return payments if not declined.any() else attempts if declined.all() else both

    def paid(self, rows: Ints) -> str:
        return self.by_result(rows, "paid", "paid or tried to pay", "tried to pay")

    def all_earlier(self, entity: int, link: int) -> MatchingRows:
        sides = [self.earlier(entity, side) for side in self.sides(link)]
        rows = np.unique(np.concatenate([each[-MOST_READ:] for each in sides]))
        return MatchingRows(len(rows) + sum(len(each[:-MOST_READ]) for each in sides), rows)

    def age(self, entity: int, link: int) -> int:
        """The time since it was first seen, on any link."""
        firsts = np.concatenate([self.earlier(entity, side)[:1] for side in self.every_side(link)])
        return self.time - int(self.history.times[firsts].min(initial=self.time))

    def labelled(self, entity: int, side: int, value: int, within: int = EVER) -> MatchingRows:
        """Its rows that came to have this label within a time, and still have it."""
        return self.queries.labelled(entity, side, value, self.time, within, MOST_READ)

    def states(self, targets: Ints, channel: int = LABEL) -> Ints:
        return self.history.states(targets, channel, self.time)

    def worst_outcome(self, rows: Ints) -> tuple[str, Ints]:
        """Of the outcome that was bad most often, words for a bad one, and each row's state."""
        found = {name: self.states(rows, at) for at, name in enumerate(self.history.schema.outcomes, FIRST_OUTCOME)}
        name = max(found, key=lambda each: ((found[each] == BAD).sum(), (found[each] >= 0).sum()))
        if name not in self.mapping.outcomes or not self.history.is_of(self.mapping.source, rows).all():
            return f"a bad {noun(name)}", found[name]
        return f"{noun(name)} " + " or ".join(f"“{value}”" for value in self.mapping.outcomes[name].bad), found[name]

    def others(self, rows: Ints, link: int, side: int) -> tuple[Ints, Ints]:
        """The other parties to an entity's newest rows, and the rows that have them.

        They are other than the entity itself, and than the party that this transaction has in the same place. Between a
        payer and a payee a refund doesn't count, since the sentence says who paid whom.
        """
        partner = self.queries.partner_link(side)
        if partner == NO_LINK:
            return NO_ROWS, NO_ROWS
        rows = rows[-MOST_READ:]
        parties = self.history.entities[rows, partner]
        kept = (parties != NO_ENTITY) & (parties != self.entity(link)) & (parties != self.entity(partner))
        if self.links[side].role == "payee" or (self.links[side].role, self.links[partner].role) == ("payer", "payee"):
            kept &= ~self.refunds(rows)
        return np.unique(parties[kept]), rows[kept]

    def tie(self, link: int, side: int, rows: Ints, at_least: bool = False) -> str:
        """Such as "shares device d1 with 3 other users", or "shop s1 was paid by 3 other users", on these rows."""
        partner, on = self.queries.partner_link(side), self.links[side]
        parties = len(np.unique(self.history.entities[rows, partner]))
        it, who = self.actor(link, side), counted(parties, f"other {self.kind(partner)}", at_least)
        is_payment = "payee" in (on.role, self.links[partner].role) and on.role != "identifier"
        if not (is_payment and self.moves_money(side)):
            it = self.actor(link, side, in_source=False) + self.in_source(side)
            is_shared = self.is_party(partner) and "payee" not in (on.role, on.of, self.links[link].of)
            return f"shares {it} with {who}" if is_shared else f"{it} was seen with {who}"
        if on.role == "payer":
            return f"{it} {self.paid(rows)} {who}"
        verb = self.by_result(rows, "was paid by", "had payments or attempts from", "had attempts from")
        return f"{it} {verb} {who}"

    def did(self, link: int, side: int, what: str, rows: Ints, partly: bool = False) -> str:
        """Such as "user u1 made 3 transactions", of these rows, or `partly` of more. Only a payment is received."""
        received = "was the payee of" if partly or (self.declined(rows) | self.refunds(rows)).any() else "received"
        verb = {"payer": "made", "payee": received, "identifier": "was on"}[self.links[side].role]
        if not self.moves_money(side):
            verb = "had" if self.links[side].role == "payer" else "was on"
            return f"{self.actor(link, side) if verb == 'had' else self.named_on(link, side)} {verb} {what}"
        return f"{self.actor(link, side)} {verb} {what}"

    def money(self, row: int) -> str:
        return f"{self.mapping.base_currency or ''} {self.queries.amounts(np.array([row]))[0]:,.2f}".lstrip()

    def median_row(self, rows: Ints) -> int:
        return int(rows[np.argsort(self.queries.exact_amounts(rows), kind="stable")[len(rows) // 2]])


def shortened(value: str) -> str:
    value = display_value(value)
    return value if len(value) <= LONGEST_VALUE else f"{value[: LONGEST_VALUE - 1]}…"


def kind_in_words(kind: str) -> str:
    return f"“{shortened(kind.replace('_', ' '))}”"


def counted(number: int, word: str, at_least: bool) -> str:
    """`at_least` is for a count of only the newest rows."""
    return f"at least {count(number, word)}" if at_least else count(number, word)


def shortest_clear_window(numbers: dict[int, int]) -> int:
    """Of windows, shortest first, the shortest that holds half as much as the next."""
    clear = (each for each, wider in pairwise(numbers) if numbers[each] and 2 * numbers[each] >= numbers[wider])
    return next(clear, max(numbers))
