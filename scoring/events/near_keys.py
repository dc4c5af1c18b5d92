"""The stored keys of values, which near links lead to. A key is an entity of a type of its own."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from graphml.data import mapping as mappings
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.schema import DOORSTEP, Link, Schema, key_type
from graphml.identity.addresses import parse_address
from graphml.identity.doorsteps import MOST_CANDIDATES, Spelling, doorsteps
from graphml.identity.kinds import own_key
from scoring.db import bulk_sql
from scoring.db.write_lock import give_way
from scoring.events.entities import entity_values, store_entities
from scoring.events.log import locked_log
from scoring.models import AddressSpelling, NearLink

VALUES_PER_CHUNK = 2000
ROWS_PER_READ = 100_000

KindsByType = Mapping[str, Collection[str]]


class Value(NamedTuple):
    """A stored entity."""

    id: int
    type: str
    text: str


def near_kinds_by_link(versions: Iterable[mappings.Mapping]) -> dict[Link, set[str]]:
    """The written links that have near links under any of these mappings, with their kinds."""
    kinds = defaultdict[Link, set[str]](set)
    for mapping in versions:
        for link in mapping.graph_schema.written_links:
            kinds[link].update(mapping.entities[link.key].near_kinds)
    return {link: own for link, own in kinds.items() if own}


def keyed_links() -> dict[Link, set[str]]:
    """Those of all stored mappings. Near links that were turned off count too, since models may still read them."""
    stored = bulk_sql.fetch("SELECT CAST(content AS text) FROM scoring_mappingversion", [])
    return near_kinds_by_link(mappings.Mapping.model_validate(json.loads(content)) for (content,) in stored)


def keyed_types() -> dict[str, set[str]]:
    """The kinds of key that each type's values are given."""
    kinds: dict[str, set[str]] = defaultdict(set)
    for link, own in keyed_links().items():
        kinds[link.type] |= own
    return dict(kinds)


def store_keys(kinds: KindsByType, values: Iterable[Value]) -> None:
    """Give keys to those that lack them, of values in the order of their first use. Call it with the log locked."""
    _store(_new_keys(kinds, values))


def store_many_keys(kinds: KindsByType, values: pl.DataFrame, on_chunk: Callable[[], None] = lambda: None) -> None:
    """As `store_keys`, for a frame of values, in as many database transactions as that takes."""
    for chunk in values.iter_slices(VALUES_PER_CHUNK):
        on_chunk()
        if keys := _new_keys(kinds, map(Value._make, chunk.iter_rows())):
            give_way()
            with locked_log():
                _store({pair: keys[pair] for pair in _lacking(keys)})  # a request may have stored some meanwhile


def fill_in_keys(kinds: Mapping[Link, Collection[str]]) -> None:
    """Give keys to the values that stored rows have, or once had, on some links. Call it with the log locked."""
    for entity_type, ids in _by_first_use(kinds).items():
        own = {entity_type: {kind for link in kinds if link.type == entity_type for kind in kinds[link]}}
        for chunk in bulk_sql.in_chunks(ids, VALUES_PER_CHUNK):
            texts = entity_values(chunk)
            store_keys(own, (Value(pk, entity_type, texts[pk]) for pk in chunk))


def key_for(entity_type: str, kind: str, text: str) -> str | None:
    """The key that a value has, or would get now. It stores nothing."""
    if kind != DOORSTEP:
        return own_key(kind, text)
    stored = NearLink.objects.filter(entity__type=entity_type, entity__value=text, kind=kind)
    found = stored.values_list("key__value", flat=True).first()
    return found or doorsteps([text], partial(_earlier_spellings, entity_type))[0][0]


def add_near_links(schema: Schema, entities: Ints) -> None:
    """Fill in the near links of [rows, links] from the written ones, whatever marks there are."""
    if not schema.near_links:
        return
    ids = set(entities[:, list(schema.near_links.values())].ravel().tolist()) - {NO_ENTITY}
    keys: dict[str | None, dict[int, int]] = defaultdict(dict)
    for entity, kind, key in _stored(ids):
        keys[kind][entity] = key
    for near, written in schema.near_links.items():
        own = keys[schema.links[near].near_kind]
        entities[:, near] = (
            [own.get(entity, NO_ENTITY) for entity in entities[:, written].tolist()] if own else NO_ENTITY
        )


_Keys = dict[tuple[Value, str], str]  # by value and kind. A doorstep's is blank until it has been compared


def _new_keys(kinds: KindsByType, values: Iterable[Value]) -> _Keys:
    """Those that aren't stored. Values such as hashes have none."""
    keys, wanted = {}, [(each, kind) for each in values for kind in sorted(kinds.get(each.type, ()))]
    for value, kind in _lacking(wanted):
        if kind == DOORSTEP and parse_address(value.text):
            keys[value, kind] = ""
        elif kind != DOORSTEP and (key := own_key(kind, value.text)):
            keys[value, kind] = key
    return keys


def _stored(ids: Collection[int]) -> list[tuple[int, str, int]]:
    sql = "SELECT entity_id, kind, key_id FROM scoring_nearlink"
    return bulk_sql.fetch_in(sql, "entity_id", ids) if ids else []


def _lacking(pairs: Collection[tuple[Value, str]]) -> list[tuple[Value, str]]:
    stored = {(entity, kind) for entity, kind, _ in _stored({value.id for value, _ in pairs})}
    return [(value, kind) for value, kind in pairs if (value.id, kind) not in stored]


def _store(keys: _Keys) -> None:
    if not keys:
        return
    for entity_type in sorted({value.type for value, kind in keys if kind == DOORSTEP}):
        keys |= _doorsteps([value for value, kind in keys if kind == DOORSTEP and value.type == entity_type])
    by_type = defaultdict(set)
    for (value, kind), key in keys.items():
        by_type[key_type(value.type, kind)].add(key)
    ids = store_entities(by_type)
    rows = sorted((value.id, kind, ids[key_type(value.type, kind)][key]) for (value, kind), key in keys.items())
    bulk_sql.insert_lists(
        NearLink, dict(zip(("entity_id", "kind", "key_id"), bulk_sql.transposed(rows, 3), strict=True))
    )


def _doorsteps(values: Sequence[Value]) -> _Keys:
    """Of addresses of one type. It stores those that later ones are to be compared with."""
    entity_type, ids = values[0].type, {value.text: value.id for value in values}
    keys, added = doorsteps(list(ids), partial(_earlier_spellings, entity_type))
    if added:
        blocks = [_block(entity_type, each.block) for each in added]
        bulk_sql.insert_lists(AddressSpelling, {"block": blocks, "entity_id": [ids[each.value] for each in added]})
    return {(value, DOORSTEP): key for value, key in zip(values, keys, strict=True) if key}


def _block(entity_type: str, block: str) -> str:
    return f"{entity_type}|{block}"


def _earlier_spellings(entity_type: str, blocks: Collection[str]) -> list[Spelling]:
    listed, param = bulk_sql.text_table([_block(entity_type, block) for block in blocks])
    newest = bulk_sql.join_newest("scoring_addressspelling", "s", "block = listed.value", MOST_CANDIDATES)
    # Subqueries, so that no planner scans a table, whatever its statistics say in the middle of an import.
    key = "SELECT key_id FROM scoring_nearlink WHERE entity_id = s.entity_id AND kind = %s"
    rows = bulk_sql.fetch(
        "SELECT s.block, (SELECT value FROM scoring_entity WHERE id = s.entity_id), "
        f"(SELECT value FROM scoring_entity WHERE id = ({key})) "
        f"FROM {listed} {newest} ORDER BY s.id",
        [DOORSTEP, param],
    )
    return [Spelling(block.removeprefix(_block(entity_type, "")), text, key) for block, text, key in rows]


def _by_first_use(links: Collection[Link]) -> dict[str, list[int]]:
    """For each type, the ids on its links. Those that only an amendment still has come last."""
    times = {"scoring_transaction": bulk_sql.micros("time"), "scoring_amendment": np.iinfo(np.int64).max}
    uses: dict[str, list[pl.DataFrame]] = defaultdict(list)
    for table, time in times.items() if links else ():
        sql = (
            f"SELECT seq, {time}, CAST(entities AS text) FROM {table} WHERE seq > %s ORDER BY seq LIMIT {ROWS_PER_READ}"
        )
        after = 0
        while rows := bulk_sql.fetch(sql, [after]):
            seqs, when, texts = bulk_sql.transposed(rows, 3)
            named, after = json.loads(f"[{','.join(texts)}]"), seqs[-1]
            for link in sorted(links, key=lambda each: each.name):
                ids = pl.Series([row.get(link.name) for row in named], dtype=pl.Int64)
                uses[link.type].append(_firsts(pl.DataFrame({"time": when, "seq": seqs, "id": ids})))
    return {entity_type: _firsts(pl.concat(parts))["id"].to_list() for entity_type, parts in uses.items()}


def _firsts(uses: pl.DataFrame) -> pl.DataFrame:
    return uses.drop_nulls().sort("time", "seq", maintain_order=True).unique("id", keep="first", maintain_order=True)
