"""Storing the transactions of one request: all of them, or none."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import polars as pl

from graphml.data.shortcut import Fact as SentFact
from graphml.data.shortcut import Rows
from graphml.data.spelling import quoted
from scoring.db import bulk_sql
from scoring.db.write_lock import writing
from scoring.errors import ConflictError, Problem
from scoring.events.details import store_details
from scoring.events.entities import store_entities
from scoring.events.facts import FACT_TYPES, append_facts, unseen_facts
from scoring.events.log import Log, locked_log
from scoring.imports.comparing import Comparison, compare
from scoring.imports.identity import find_stored, listed_content_hashes
from scoring.models import Fact, Transaction
from scoring.serving.setup import Reading

SOURCE = "API"

_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Stored:
    ids: list[str]  # of each row that was sent
    seqs: list[int]
    new: range  # the seqs that this request added
    entities: dict[int, dict[str, int]]  # of the new ones, by seq and link


def store_rows(reading: Reading, rows: Rows) -> Stored:
    columns, hashes = rows.columns, listed_content_hashes(rows.columns)
    ids = columns["id"] if reading.mapping.id else _made_up_ids(columns, hashes, reading.loose)
    # The answers are committed next, which makes this durable too. A retry writes none, but may bring news.
    has_news = rows.facts or (reading.mapping.completed and any(columns["completed"]))
    with writing(durable=bool(has_news and find_stored(ids))), locked_log() as log:
        known = {name: (seq, content) for name, seq, content in find_stored(ids)}
        fresh = []
        for row, name in enumerate(ids):
            if name not in known:
                fresh.append(row)
                known[name] = log.last_seq + len(fresh), hashes[row]
        unequal = {row: known[name][0] for row, name in enumerate(ids) if known[name][1] != hashes[row]}
        compared = _compared(reading, rows, hashes, unequal, log.last_seq) if unequal else Comparison()
        if compared.conflicts:
            raise ConflictError([_conflict(row, ids[row], reading) for row in sorted(compared.conflicts)])
        seqs, new = [known[name][0] for name in ids], log.take(len(fresh))
        chosen = columns | {"id": ids, "content_hash": hashes}
        if len(fresh) < len(ids):
            chosen = {name: [values[row] for row in fresh] for name, values in chosen.items()}
        entities = _insert(reading, chosen, new) if fresh else {}
        _append_facts(log, rows.facts, seqs, all_new=len(fresh) == len(ids))
        if any(name.startswith("detail:") and any(columns[name]) for name in columns):
            texts = {name: pl.String for name in columns if name.startswith(("detail:", "entity:"))}
            store_details(pl.DataFrame(columns, schema_overrides=texts), reading.mapping)
    return Stored(ids, seqs, new, entities)


def _compared(reading: Reading, rows: Rows, hashes: list[str], seqs: dict[int, int], last_stored: int) -> Comparison:
    """For the rows, by place, whose hash is not that of the row with the same id."""
    completed = list(rows.columns["completed"])
    for row in rows.without_result:
        completed[row] = None
    earlier = {row: seq for row, seq in seqs.items() if seq <= last_stored}
    compared = compare(rows.columns | {"completed": completed, "content_hash": hashes}, earlier, reading.loose)
    compared.conflicts |= seqs.keys() - earlier.keys()
    return compared


def _made_up_ids(columns: dict[str, list[Any]], hashes: list[str], loose: list[str]) -> list[str]:
    """As in a file: the content's hash, and which of the equal rows it is."""
    if loose:
        hashes = listed_content_hashes({name: cells for name, cells in columns.items() if name not in loose})
    occurrences: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))
    return [f"{content}-{next(occurrences[content])}" for content in hashes]


def _conflict(row: int, name: str, reading: Reading) -> Problem:
    reason = f"{quoted(name)} is the id of a transaction with other content, and transactions are never edited"
    return {"row": row, "field": reading.mapping.id, "reason": reason}


def _insert(reading: Reading, columns: dict[str, list[Any]], seqs: range) -> dict[int, dict[str, int]]:
    values: defaultdict[str, set[str]] = defaultdict(set)
    for link in reading.links:
        values[link.type].update(filter(None, columns[f"entity:{link.name}"]))
    ids = store_entities(values)
    entities: list[dict[str, int]] = [{} for _ in seqs]
    for link in reading.links:
        of_type = ids[link.type]
        for row, value in zip(entities, columns[f"entity:{link.name}"], strict=True):
            if value:
                row[link.name] = of_type[value]
    features = {name.partition(":")[2]: cells for name, cells in columns.items() if name.startswith("feature:")}
    texts = [_as_json(dict(zip(features, row, strict=True))) for row in zip(*features.values(), strict=True)]
    table = {name: columns[name] for name in ("amount", "currency", "base_amount", "content_hash")} | {
        "result": ["completed" if each else "declined" for each in columns["completed"]],
        "seq": list(seqs),
        "external_id": columns["id"],
        "mapping_id": [reading.version] * len(seqs),
        "time": list(map(bulk_sql.time_text, columns["time"])),
        "entities": list(map(_as_json, entities)),
        "features": texts or ["{}"] * len(seqs),
    }
    bulk_sql.insert_lists(Transaction, table)
    return dict(zip(seqs, entities, strict=True))


def _append_facts(log: Log, facts: list[SentFact], seqs: list[int], all_new: bool) -> None:
    if not facts:
        return
    rows, names, values, bad, known_at = zip(*facts, strict=True)
    columns = {"transaction_id": [seqs[row] for row in rows], "name": names, "value": values, "bad": bad}
    if all_new:
        more = {"seq": log.take(len(facts)), "source": [SOURCE] * len(facts)}
        bulk_sql.insert_lists(Fact, columns | more | {"known_at": list(map(bulk_sql.time_text, known_at))})
    else:
        sent = pl.DataFrame(
            columns | {"known_at": known_at}, {name: FACT_TYPES[name] for name in [*columns, "known_at"]}
        )
        append_facts(log, unseen_facts(sent, "transaction_id", sent["transaction_id"], replay=False), SOURCE)
