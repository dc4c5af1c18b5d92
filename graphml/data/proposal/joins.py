"""The proposal's `[tables]`: how side tables join, guessed from the values that their columns share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from graphml.data.canonical_names import column_key
from graphml.data.formats.open_table import open_table
from graphml.data.proposal.column_profile import ColumnProfile, profile_columns

_KEYS_TRIED = 5
_DATES = "date data day tag time period as of at on from valid effective rate fx"


def propose_tables(path: Path, sides: Sequence[Path], encoding: str) -> dict[str, dict[str, Any]]:
    """A mapping's `[tables]`. A file that shares no key with the transactions is left out."""
    tables: dict[str, dict[str, Any]] = {}
    own = [column for column in profile_columns(open_table(path, encoding)) if not column.why_not] if sides else []
    taken = {column_key(column.name) for column in own}
    for side in sides:
        columns = profile_columns(open_table(side, encoding))
        name = table_name(side.name, tables)
        if not (join := _join_by_key(name, columns, own) or _join_by_date(name, columns, own)):
            continue
        used = [*join.get("key", ()), join.get("dated", {}).get("column")]
        offered = {column_key(column.name) for column in columns if column.name not in used}
        prefix = f"{name}_" if offered & taken else ""
        taken |= {column_key(prefix) + offer for offer in offered}
        file = side.name if side.parent == path.parent else str(side.resolve())
        tables[name] = {"file": file, **join, "prefix": prefix}
    return tables


def _join_by_key(table: str, columns: list[ColumnProfile], own: list[ColumnProfile]) -> dict[str, Any] | None:
    distinct = [column for column in columns if not column.why_not and len(column.values) == column.text.count()]
    return _best_key(table, [column for column in distinct if not column.is_time], own)


def _join_by_date(table: str, columns: list[ColumnProfile], own: list[ColumnProfile]) -> dict[str, Any] | None:
    """A table whose rows hold from a date on, such as each day's exchange rates."""
    dates = next((column for column in columns if column.is_time and column.words <= {*_DATES.split()}), None)
    if dates is None:
        return None
    dated = {"dated": {"column": dates.name}}
    usable = [column for column in columns if not (column.why_not or column.is_time or column.has_decimals)]
    keys = [key for key in usable if pl.DataFrame({"key": key.text, "date": dates.text}).is_unique().all()]
    if join := _best_key(table, keys, own):
        return join | dated
    return dated if len(dates.values) == len(dates.text) else None


def _best_key(table: str, keys: list[ColumnProfile], own: list[ColumnProfile]) -> dict[str, Any] | None:
    fits = {(key, on): _fit(table, key, on) for key in keys[:_KEYS_TRIED] for on in own}
    if not fits or not any(max(fits.values())[:2]):
        return None
    key, on = max(fits, key=fits.__getitem__)
    return {"key": [key.name], "on": [on.name]}


def table_name(file: str, tables: dict[str, Any]) -> str:
    """A side table's name: its file's, without digits, as next week's export has another date in its name."""
    name = "_".join(re.findall(r"[^\W\d_]+", file.partition(".")[0].lower()))[:40] or "side"
    return f"{name}_{len(tables) + 1}" if name in tables else name


def _fit(table: str, key: ColumnProfile, on: ColumnProfile) -> tuple[bool, bool, int]:
    found = int(on.values.is_in(key.values.implode()).sum())
    alike = column_key(key.name) == column_key(on.name) != "id" or on.has(f"{table} {table.removesuffix('s')}")
    alike = alike or (key.has("currency ccy") and on.has("currency ccy"))
    return alike and found > 0, 2 * found > len(on.values), found
