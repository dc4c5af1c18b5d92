"""How side tables join a file of transactions, guessed from the values that their columns share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphml.data.formats import open_table
from graphml.data.proposal.profile import Column, profile_columns
from graphml.data.spelling import column_key

_KEYS_TRIED = 5


def propose_tables(path: Path, sides: Sequence[Path], encoding: str) -> dict[str, dict[str, Any]]:
    """A mapping's `[tables]`. A file that shares no key with the transactions is left out."""
    tables: dict[str, dict[str, Any]] = {}
    own = [column for column in profile_columns(open_table(path, encoding)) if not column.why_not] if sides else []
    taken = {column_key(column.name) for column in own}
    for side in sides:
        columns = profile_columns(open_table(side, encoding))
        keys = [column for column in columns if not column.why_not and len(column.values) == column.text.count()]
        name = table_name(side.name, tables)
        fits = {(key, on): _fit(name, key, on) for key in keys[:_KEYS_TRIED] for on in own}
        if not fits or not any(max(fits.values())[:2]):
            continue
        key, on = max(fits, key=fits.__getitem__)
        offered = {column_key(column.name) for column in columns if column is not key}
        prefix = f"{name}_" if offered & taken else ""
        taken |= {column_key(prefix) + offer for offer in offered}
        file = side.name if side.parent == path.parent else str(side.resolve())
        tables[name] = {"file": file, "key": [key.name], "on": [on.name], "prefix": prefix}
    return tables


def table_name(file: str, tables: dict[str, Any]) -> str:
    """Without digits, as next week's export has another date in its name."""
    name = "_".join(re.findall(r"[^\W\d_]+", file.partition(".")[0].lower()))[:40] or "side"
    return f"{name}_{len(tables) + 1}" if name in tables else name


def _fit(table: str, key: Column, on: Column) -> tuple[bool, bool, int]:
    found = int(on.values.is_in(key.values.implode()).sum())
    alike = column_key(key.name) == column_key(on.name) != "id" or on.has(f"{table} {table.removesuffix('s')}")
    return alike and found > 0, 2 * found > len(on.values), found
