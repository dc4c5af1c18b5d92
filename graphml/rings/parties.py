"""The payers and payees of a group of transactions, and their earlier transactions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from graphml.history.events import NO_ENTITY, Ints
from graphml.history.index import History
from graphml.history.layout import MONEY
from graphml.history.queries import HistoryQueries
from graphml.history.schema import Link, Role, Schema

_NO_ROWS = np.zeros(0, np.int64)
SHOP_TRADE = 3  # other payments that make a shop of an account which never pays anyone


def is_account(schema: Schema, link: Link) -> bool:
    """Whether the link's type both pays and is paid on its own source."""
    return {"payer", "payee"} <= {other.role for other in schema.links_of(link.source) if other.type == link.type}


def _first_of_each_source(links: Sequence[Link], role: Role) -> list[int]:
    return sorted({link.source: at for at, link in reversed(list(enumerate(links))) if link.role == role}.values())


class Parties:
    def __init__(self, history: History, now: int) -> None:
        self.history, self.queries, self.now = history, HistoryQueries(history), now
        links = history.schema.links
        self.payer_links, self.payee_links = (_first_of_each_source(links, role) for role in ("payer", "payee"))
        self.identifier_links = {
            whose: [at for at, link in enumerate(links) if link.role == "identifier" and link.of == whose]
            for whose in ("payer", "payee")
        }
        self.flow_links = [at for at, link in enumerate(links) if is_account(history.schema, link)]

    def flows(self, rows: Ints) -> bool:
        """Whether any is of a source whose payees are of its payers' type, so that money can flow on."""
        sources = {self.history.schema.links[link].source for link in self.flow_links}
        return any(self.history.is_of(source, rows).any() for source in sources)

    def payers(self, rows: Ints | Sequence[int]) -> list[int]:
        """One for each row. Guests, who have no name, get a negative number: the same if all their identifiers are."""
        payers = self._on(rows, self.payer_links, blanks_from=-2)
        for at in (at for at, payer in enumerate(payers) if payer < 0):
            identifiers = tuple(self.history.entities[rows[at], self.identifier_links["payer"]].tolist())
            if any(entity != NO_ENTITY for entity in identifiers):
                payers[at] = -2 - 2 * (hash(identifiers) % 2**61)
        return payers

    def payees(self, rows: Ints | Sequence[int]) -> list[int]:
        return self._on(rows, self.payee_links, blanks_from=-3)

    def both(self, rows: Sequence[int]) -> list[int]:
        return [*self.payers(rows), *self.payees(rows)]

    def _on(self, rows: Ints | Sequence[int], links: list[int], blanks_from: int) -> list[int]:
        """A row is blank on the links of all sources but its own."""
        rows, entities = np.asarray(rows, np.int64), np.full(len(rows), NO_ENTITY)
        for link in links:
            entities = np.maximum(entities, self.history.entities[rows, link])
        named: list[int] = np.where(entities == NO_ENTITY, blanks_from - 2 * rows, entities).tolist()
        return named

    def past(self, entity: int, links: Sequence[int], before: int) -> Ints:
        """Its rows on some links, oldest first. Of several links, those of events count only if there is no other."""
        paying = [link for link in links if self.history.index.links[link, MONEY]] if len(links) > 1 else []
        lists = {link: self.queries.rows_before(entity, link, before) for link in paying or links}
        if len(lists) == 1 == len(links):
            return lists[links[0]]
        # Links of different types share their lists' keys.
        found = [rows for link, rows in lists.items() if len(rows) and self.history.entities[rows[0], link] == entity]
        return found[0] if len(found) == 1 else self.queries.by_time(np.sort(np.concatenate([_NO_ROWS, *found])))

    def is_shop(self, payee: int, own_payments: int) -> bool:
        """Whether it only takes money, and from the public too, as far as anyone knows."""
        if not self.flow_links or payee < 0 or self.queries.rows_by_link(payee).keys().isdisjoint(self.flow_links):
            return True
        trade = len(self.past(payee, self.payee_links, self.now + 1)) - own_payments
        return trade >= SHOP_TRADE and not len(self.past(payee, self.payer_links, self.now + 1))

    def are_several(self, rows: Sequence[int]) -> bool:
        """Two payers, or one who spreads money over accounts. A spree through the shops has one party."""
        if len(set(self.payers(rows))) > 1:
            return True
        return sum(not self.is_shop(payee, own) for payee, own in Counter(self.payees(rows)).items()) > 1
