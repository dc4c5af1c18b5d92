"""The one writer of transactions. Files and the API hand it the same rows, and it appends what the log lacks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from graphml.data.fast_path import Fact as SentFact
from graphml.data.fast_path import Sequel
from scoring.db import bulk_sql
from scoring.events.amendments import CORRECTION, Values, amend, as_json, void
from scoring.events.comparison import Rows, WritePlan, find_stored
from scoring.events.entities import store_entities
from scoring.events.facts import FACT_TYPES, append_facts, unseen_facts
from scoring.events.log import LockedLog
from scoring.events.near_keys import Value, keyed_types, store_keys
from scoring.models import Fact, MappingVersion, Transaction
from scoring.sources.mappings import mapping_of

_COPIED = ("amount", "currency", "base_amount", "result", "content_hash", "features")
_FACT_COLUMNS = ("transaction_id", "name", "value", "bad", "known_at")

UNKNOWN_SEQUEL = "is a later step of a transaction that is not stored"

Links = dict[str, int]  # an entity's id by link


class TransactionWriter:
    def __init__(self, version: MappingVersion, origin: str, amends_as: str = "") -> None:
        """`origin` is the `source` of the facts and, unless `amends_as` says otherwise, of the amendments."""
        self._version, self._origin, self._amends_as = version.pk, origin, amends_as or origin
        self._source_id = version.source_id
        links = mapping_of(version).graph_schema.written_links
        self._types = {link.name: link.type for link in links}
        self._columns = {link.name: f"entity:{link.key}" for link in links}  # under which rows bring them
        self.keyed_types = keyed_types()

    def write(self, log: LockedLog, rows: Rows, plan: WritePlan) -> dict[int, Links]:
        """Carry out a plan for the log as it stands. Returns, by seq, the links that were looked up for new rows.

        `rows` also has "entities": a row's links as JSON where its entities are stored already, and otherwise None.
        """
        if plan.cutoff != log.last_seq:
            raise ValueError("the log has moved on since the plan was made")
        seqs = log.take(len(plan.added))
        # Voided first, which frees their ids.
        void(log, plan.replaced.values(), CORRECTION)
        links = self._insert(rows, plan.added, seqs) if seqs else {}
        if plan.amendments:
            ids = self._store_entities(plan.amendments.values())
            changes = [self._with_ids(values, each) for values, each in zip(plan.amendments.values(), ids, strict=True)]
            amended = [plan.seqs[place] for place in plan.amendments]
            amend(log, list(zip(amended, changes, strict=True)), self._amends_as)
        return links

    def write_facts(self, log: LockedLog, facts: Sequence[SentFact], plan: WritePlan, is_replay: bool = False) -> int:
        """After `write`, those of the rows' labels and outcomes that the log lacks. Returns how many."""
        blank = {place for place in plan.added if plan.seqs[place] not in plan.successors}  # these have no facts yet
        if first := [fact for fact in facts if fact[0] in blank]:
            columns = dict(zip(_FACT_COLUMNS, bulk_sql.transposed(first, len(_FACT_COLUMNS)), strict=True))
            columns["transaction_id"] = [plan.seqs[place] for place in columns["transaction_id"]]
            columns["known_at"] = bulk_sql.time_texts(columns["known_at"])
            bulk_sql.insert_lists(Fact, {**columns, "seq": log.take(len(first)), "source": [self._origin] * len(first)})
        passed_over = blank.union(plan.left_out)
        later = [(plan.seqs[fact[0]], *fact[1:]) for fact in facts if fact[0] not in passed_over]
        return len(first) + self._add_facts(log, later, is_replay)

    def write_sequels(
        self, log: LockedLog, sequels: Sequence[Sequel], is_replay: bool = False
    ) -> tuple[dict[str, int], int]:
        """Store the facts of later steps, such as a chargeback. Returns the seq of each stored id, and a count."""
        stored = find_stored([name for _, name, *_ in sequels], self._source_id)
        facts: list[Any] = [
            (stored[name].seq, *fact)
            for _, name, *fact in sequels
            if fact[0] and name in stored and not stored[name].withheld
        ]
        return {name: row.seq for name, row in stored.items()}, self._add_facts(log, facts, is_replay)

    def _add_facts(self, log: LockedLog, facts: Sequence[SentFact], is_replay: bool) -> int:
        """These name transactions by seq."""
        if not facts:
            return 0
        sent = bulk_sql.framed(facts, {name: FACT_TYPES[name] for name in _FACT_COLUMNS})
        unseen = unseen_facts(sent, "transaction_id", sent["transaction_id"], is_replay)
        append_facts(log, unseen, self._origin)
        return unseen.height

    def _insert(self, rows: Rows, places: list[int], seqs: range) -> dict[int, Links]:
        def chosen(name: str) -> Sequence[Any]:
            cells = rows[name]
            return cells if len(places) == len(cells) else [cells[place] for place in places]

        entities = list(chosen("entities"))
        unlinked = [at for at, text in enumerate(entities) if text is None]
        names = self._columns.values()
        links = self._store_entities({name: rows[name][places[at]] for name in names} for at in unlinked)
        for at, each in zip(unlinked, links, strict=True):
            entities[at] = as_json(each)
        table = {name: chosen(name) for name in _COPIED} | {
            "seq": seqs,
            "external_id": chosen("id"),
            "source_id": [self._source_id] * len(seqs),
            "mapping_id": [self._version] * len(seqs),
            "time": bulk_sql.time_texts(chosen("time")),
            "entities": entities,
        }
        bulk_sql.insert_lists(Transaction, table)
        return {seqs[at]: each for at, each in zip(unlinked, links, strict=True)}

    def _store_entities(self, rows: Iterable[dict[str, Any]]) -> list[Links]:
        """The links of rows that give entities by value."""
        named = [{link: row[column] for link, column in self._columns.items() if row.get(column)} for row in rows]
        values: defaultdict[str, set[str]] = defaultdict(set)
        for row in named:
            for link, value in row.items():
                values[self._types[link]].add(value)
        ids = store_entities(values)
        if self.keyed_types:
            used = ((self._types[link], value) for row in named for link, value in row.items())
            store_keys(self.keyed_types, (Value(ids[kind][value], kind, value) for kind, value in dict.fromkeys(used)))
        return [{link: ids[self._types[link]][value] for link, value in row.items()} for row in named]

    def _with_ids(self, values: Values, links: Links) -> Values:
        """An amendment's values as they are stored."""
        others = {name: value for name, value in values.items() if not name.startswith("entity:")}
        return others | {f"entity:{link}": entity for link, entity in links.items()}
