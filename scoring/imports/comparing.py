"""Rows that come again with another hash, yet may agree: their result came late, or the mapping's columns changed."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import polars as pl
from django.db import connection

from scoring.db import bulk_sql
from scoring.decisions.reasons import entity_values
from scoring.events.entities import store_entities
from scoring.models import MappingVersion


@dataclass
class Comparison:
    conflicts: set[int] = field(default_factory=set)  # places among the rows that were sent
    lacking: dict[int, dict[str, str]] = field(default_factory=dict)  # by seq: what the stored row has no value for
    completed: dict[int, str | None] = field(default_factory=dict)  # for `late_results.complete`


def compare(columns: Mapping[str, Sequence[Any]], seqs: Mapping[int, int], loose: Collection[str]) -> Comparison:
    """Compare the sent rows at some places with the stored rows of their `seqs`, in the columns that were sent.

    In a loose column, a blank on either side is no difference. A row that was first sent without its result may
    come again as completed, or as it was, with None in "completed".
    """
    late: set[int] = set()
    found = Comparison(conflicts={place for place, seq in seqs.items() if not loose and seq not in late})
    seqs = {place: seq for place, seq in seqs.items() if place not in found.conflicts}
    stored = _stored_rows(list(seqs.values()))
    names = [name for name in columns if name.startswith(("entity:", "feature:"))]
    for place, seq in seqs.items():
        row = stored[seq]
        sent = {name: columns[name][place] for name in [*names, "time", "currency", "completed"]}
        sent["amount"] = Decimal(columns["amount"][place])
        differing = [name for name in sent if sent[name] != row.get(name)]
        if (seq in late and sent["completed"] is not False) or not (sent["completed"] or row["completed"]):
            differing = [name for name in differing if name != "completed"]
        if any(name not in loose or None not in (sent[name], row.get(name)) for name in differing):
            found.conflicts.add(place)
            continue
        if sent["completed"] and not row["completed"]:
            found.completed[seq] = None if differing else columns["content_hash"][place]
        if lacking := {name: sent[name] for name in differing if sent[name] is not None}:
            row |= lacking
            found.lacking[seq] = found.lacking.get(seq, {}) | lacking
    return found


def compare_matched(rows: pl.DataFrame, loose: Collection[str]) -> Comparison:
    """Of a file's rows beside their `seq` and `stored_hash`. Conflicts are named by their `number`."""
    unequal = rows.filter(pl.col("content_hash") != pl.col("stored_hash"))
    if unequal.is_empty():
        return Comparison()
    columns = unequal.to_dict(as_series=False)
    found = compare(columns, dict(enumerate(columns["seq"])), loose)
    return replace(found, conflicts={columns["number"][place] for place in found.conflicts})


def fill_in(lacking: Mapping[int, Mapping[str, str]], types: Mapping[str, str]) -> None:
    """Give stored rows their values in columns that came later. `types` is by link. Call it with the log locked."""
    values: dict[str, set[str]] = {kind: set() for kind in types.values()}
    for row in lacking.values():
        for link, value in _of("entity:", row).items():
            values[types[link]].add(value)
    ids, filled, updates = store_entities(values), Counter[str](), []
    for seq, row in lacking.items():
        links = {link: ids[types[link]][value] for link, value in _of("entity:", row).items()}
        filled.update(links.keys())
        updates.append((json.dumps(links), json.dumps(_of("feature:", row), ensure_ascii=False), seq))
    merged = "{} || %s::jsonb" if connection.vendor == "postgresql" else "json_patch({}, %s)"
    assignments = ", ".join(f"{column} = {merged.format(column)}" for column in ("entities", "features"))
    bulk_sql.execute_many(f"UPDATE scoring_transaction SET {assignments} WHERE seq = %s", updates)
    version = MappingVersion.objects.latest("pk")
    version.filled = dict(Counter(version.filled) + filled)
    version.save(update_fields=["filled"])


def _of(prefix: str, row: Mapping[str, str]) -> dict[str, str]:
    return {name.removeprefix(prefix): value for name, value in row.items() if name.startswith(prefix)}


def _stored_rows(seqs: list[int]) -> dict[int, dict[str, Any]]:
    condition, param = bulk_sql.among("seq", seqs)
    columns = f"seq, {bulk_sql.micros('time')}, amount, currency, result = 'completed', CAST(entities AS text), CAST(features AS text)"
    found = bulk_sql.fetch(f"SELECT {columns} FROM scoring_transaction WHERE {condition}", [param])
    links = [json.loads(row[5]) for row in found]
    names = entity_values(entity for each in links for entity in each.values())
    return {
        seq: {"time": time, "amount": Decimal(amount), "currency": currency, "completed": bool(completed)}
        | {f"entity:{link}": names[entity] for link, entity in entities.items()}
        | {f"feature:{name}": text for name, text in json.loads(features).items()}
        for (seq, time, amount, currency, completed, _, features), entities in zip(found, links, strict=True)
    }
