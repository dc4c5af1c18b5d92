"""The full-text index over `EntityWords`: FTS5 in SQLite, and GIN in PostgreSQL. Neither needs an extension."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from django.db import connection, transaction

from scoring.db import bulk_sql

# As the index is defined. The words are split already, so PostgreSQL's parser and its languages play no part.
_VECTOR = "array_to_tsvector(array_remove(string_to_array(value || ' ' || profile || ' ' || casework, ' '), ''))"


class Term(NamedTuple):
    """One of some words, or any word that begins with `start`. All are as `graphml.search_words` makes them."""

    words: Collection[str]
    start: str = ""


def store_words(column: Literal["value", "profile", "casework"], words: Mapping[int, str]) -> None:
    """Each column has one writer, so none undoes another's work."""
    if words:
        pairs = "json_each_text(%s::json)" if connection.vendor == "postgresql" else "json_each(%s)"
        bulk_sql.execute(
            f"INSERT INTO scoring_entitywords (entity_id, {column}) "
            f"SELECT CAST(key AS bigint), value FROM {pairs} WHERE true ORDER BY 1 "
            f"ON CONFLICT (entity_id) DO UPDATE SET {column} = excluded.{column} "
            f"WHERE scoring_entitywords.{column} <> excluded.{column}",
            [json.dumps(words)],
        )


def entities_matching(readings: Sequence[Sequence[Term]], most: int) -> list[int]:
    """Some of the entities that have all the terms of one reading or another."""
    if connection.vendor != "postgresql":
        sql = "SELECT rowid FROM scoring_wordindex WHERE scoring_wordindex MATCH %s LIMIT %s"
        return [pk for (pk,) in bulk_sql.fetch(sql, [_query(readings, '"{}"', '"{}"*', " AND ", " OR "), most])]
    query = _query(readings, "'{}'", "'{}':*", " & ", " | ")
    with transaction.atomic():
        # The planner takes a long list of rare words for a common one, and would read the table instead.
        bulk_sql.execute("SET LOCAL enable_seqscan = off")
        sql = f"SELECT entity_id FROM scoring_entitywords WHERE {_VECTOR} @@ %s::tsquery LIMIT %s"
        found = [pk for (pk,) in bulk_sql.fetch(sql, [query, most])]
        bulk_sql.execute("SET LOCAL enable_seqscan TO DEFAULT")
    return found


def _query(readings: Sequence[Sequence[Term]], word: str, start: str, both: str, either: str) -> str:
    def spelt(term: Term) -> str:
        starts = [start.format(term.start)] if term.start else []
        return f"({either.join([*map(word.format, sorted(term.words)), *starts])})"

    return either.join(f"({both.join(map(spelt, terms))})" for terms in readings)
