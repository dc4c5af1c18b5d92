"""The rows that a request has just stored, which rules read without asking the database for them."""

from typing import Any, NamedTuple

import numpy as np

from graphml.expressions.columns import Column
from graphml.expressions.values import Texts
from graphml.history.events import NO_ENTITY, RESULTS, Events, Transactions
from graphml.history.schema import Schema, link_name
from scoring.events.near_keys import add_near_links


class Arrival(NamedTuple):
    links: dict[int, dict[str, int]]  # by seq, in the order of the log and with no gap
    columns: dict[str, list[Any]]  # as the writer took them
    source: str | None  # as schemas name it

    def texts(self, column: Column) -> Texts:
        """Of an entity, a feature, the id or the currency."""
        name = column.name if column.origin == "built-in" else f"{column.origin}:{column.name}"
        is_own = column.origin != "entity" or column.link == link_name(self.source, column.name)
        return Texts.of((is_own and self.columns.get(name)) or [None] * len(self.links))

    def events(self, schema: Schema) -> Events:
        entities = np.array([[row.get(link.name, NO_ENTITY) for link in schema.links] for row in self.links.values()])
        add_near_links(schema, entities)
        results = np.array([RESULTS[result] for result in self.columns["result"]])
        seqs, times, amounts = map(np.array, (list(self.links), self.columns["time"], self.columns["base_amount"]))
        return Events(Transactions(seqs, times, amounts, results, entities, schema.source_number(self.source)))
