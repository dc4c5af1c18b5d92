"""Labels and outcomes that are sent as JSON objects."""

from typing import Any

from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.api_rows import ColumnNames
from graphml.data.canonical_names import quoted
from graphml.data.json_table import JsonTable
from graphml.data.label_file import LabelReader, label_columns
from graphml.errors import InputError
from scoring.db.write_lock import writing
from scoring.errors import RowsError, problems_in
from scoring.imports.label_facts import FactOrigin, match_targets, store_facts
from scoring.serving.live_config import SOURCE, current_live_config
from scoring.sources.names import source_named


def receive_labels(actor: User | None, objects: list[dict[str, Any]], source: str | None = None) -> dict[str, int]:
    """Store all of them or, if any is invalid or names no stored transaction, none. Returns counts."""
    require(actor, Permission.SEND_DATA)
    if not objects:
        source_named(source)
        return {"stored": 0, "repeated": 0, "blank": 0}
    intake = current_live_config(source).intake
    names = label_columns(intake.mapping)
    column_of = ColumnNames(names)
    # A misspelt `known_at` must not pass for an absent one, which means now.
    if unknown := [key for key in {key: None for row in objects for key in row} if column_of(key) is None]:
        raise InputError(
            f"A label has no field {quoted(unknown[0])}. Its fields are: {', '.join(dict.fromkeys(names))}."
        )
    table = JsonTable(objects, [], column_of)
    reader = LabelReader(table, intake.label_mapping, intake.card_key)
    (cells,) = table.batches(reader.positions.values())
    batch = reader.read(cells)
    if batch.rejected.height:
        raise RowsError(problems_in(batch.rejected))
    facts, unmatched = match_targets(batch.facts, intake.source)
    if unmatched.height:
        raise RowsError(problems_in(unmatched))
    with writing():
        stored = sum(new.height for new in store_facts(facts, SOURCE, FactOrigin.REQUEST))
    return {"stored": stored, "repeated": facts.height - stored, "blank": len(objects) - batch.facts["line"].n_unique()}
