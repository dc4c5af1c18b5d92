"""A transaction's context: the history's queries as of its time, and the phrases that sentences are made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl

from graphml.clock import DAY, HOUR, MONTH, WEEK
from graphml.data import mapping as mappings
from graphml.history.events import BAD, FIRST_OUTCOME, LABEL, NO_ENTITY, Ints
from graphml.history.index import History
from graphml.history.layout import NO_LINK, sides_of
from graphml.history.queries import EVER, HistoryQueries, MatchingRows
from graphml.humanize import count, noun

MOST_READ = 5000  # of a list's entries, the newest. A hub has millions, and a live answer waits for its reasons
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

    @property
    def newest(self) -> Ints:
        return self.rows[-MOST_READ:]


class TransactionContext:
    """What was known around one transaction. A `link` holds an entity, and a `side` is where its past is read."""

    def __init__(
        self, history: History, mapping: mappings.Mapping, row: int, names: Mapping[int, str], columns: pl.DataFrame
    ) -> None:
        """`names` has the values of the row's own entities, and `columns` its own feature columns."""
        self.history, self.mapping, self.row, self.names, self.columns = history, mapping, row, names, columns
        self.queries, self.links = HistoryQueries(history), history.schema.links
        self.time, self.party = int(history.times[row]), history.index.party

    def entity(self, link: int) -> int:
        return NO_ENTITY if link == NO_LINK else int(self.history.entities[self.row, link])

    def kind(self, link: int) -> str:
        return noun(self.links[link].type)

    def named(self, link: int) -> str:
        return f"{self.kind(link)} {self.names[self.entity(link)]}"

    def sides(self, link: int) -> list[int]:
        return sides_of(self.history.schema, link)

    def earlier(self, entity: int, side: int, within: int = EVER) -> Ints:
        """Its rows on one link, oldest first."""
        return self.queries.rows_before(entity, side, self.time, self.row, within)

    def all_earlier(self, entity: int, link: int) -> MatchingRows:
        sides = [self.earlier(entity, side) for side in self.sides(link)]
        rows = np.unique(np.concatenate([each[-MOST_READ:] for each in sides]))
        return MatchingRows(len(rows) + sum(len(each[:-MOST_READ]) for each in sides), rows)

    def age(self, entity: int, link: int) -> int:
        """The time since it was first seen, on any link."""
        firsts = np.concatenate([self.earlier(entity, side)[:1] for side in self.sides(link)])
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
        return f"{noun(name)} " + " or ".join(f"“{value}”" for value in self.mapping.outcomes[name].bad), found[name]

    def others(self, rows: Ints, link: int, side: int) -> tuple[Ints, Ints]:
        """The other parties to an entity's newest rows, without this transaction's own, and the rows that have them."""
        partner = self.queries.partner_link(side)
        if partner == NO_LINK:
            return NO_ROWS, NO_ROWS
        rows = rows[-MOST_READ:]
        parties = self.history.entities[rows, partner]
        kept = (parties != NO_ENTITY) & (parties != self.entity(self.queries.partner_link(link)))
        return np.unique(parties[kept]), rows[kept]

    def tie(self, link: int, side: int, parties: int, at_least: bool = False) -> str:
        """Such as "shares device d1 with 3 other users", or "shop s1 was paid by 3 other users"."""
        partner, role = self.queries.partner_link(side), self.links[side].role
        who = ("at least " if at_least else "") + count(parties, f"other {self.kind(partner)}")
        if role == "payer" and self.links[partner].role == "payee":
            return f"{self.named(link)} paid {who}"
        if role == "payee":
            return f"{self.named(link)} was paid by {who}"
        if partner == self.party:
            return f"shares {self.named(link)} with {who}"
        return f"{self.named(link)} was used with {who}"

    def did(self, link: int, side: int, what: str) -> str:
        """Such as "user u1 made 3 transactions"."""
        verb = {"payer": "made", "payee": "received", "identifier": "was on"}[self.links[side].role]
        return f"{self.named(link)} {verb} {what}"

    def money(self, row: int) -> str:
        return f"{self.mapping.base_currency or ''} {self.queries.amounts(np.array([row]))[0]:,.2f}".lstrip()

    def median_row(self, rows: Ints) -> int:
        return int(rows[np.argsort(self.queries.exact_amounts(rows), kind="stable")[len(rows) // 2]])


def shortest_clear_window(numbers: dict[int, int]) -> int:
    """Of windows, shortest first, the shortest that holds half as much as the next."""
    clear = (each for each, wider in pairwise(numbers) if numbers[each] and 2 * numbers[each] >= numbers[wider])
    return next(clear, max(numbers))
