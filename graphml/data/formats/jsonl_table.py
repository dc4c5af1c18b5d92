"""JSON Lines as a table: an object on each line. Its keys are the columns, and a nested one is `customer.id`."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import filterfalse, islice, repeat
from pathlib import Path
from types import NoneType
from typing import Any

import polars as pl

from graphml.data.formats.base import BATCH_CHARACTERS, MAX_COLUMNS, MAX_FIELD_CHARACTERS, Cells, batch_rows
from graphml.data.formats.compression import read_lines
from graphml.data.json_table import JSON_OPTIONS, value_text, vectors_in
from graphml.errors import InputError

ONLY_ITEM = "[]"  # after the name of a list that holds one object, as in `disputed_transactions[].id`

_decode = json.JSONDecoder(**JSON_OPTIONS).raw_decode


def is_json_lines(path: Path, encoding: str) -> bool:
    with closing(read_lines(path, encoding)) as lines:
        top = [line.replace(" ", "").strip() for line in islice(filterfalse(str.isspace, lines), 2)]
    if top and (top[0] in ("[", "{") or top[0].startswith('[{"')):
        raise InputError(f"{path} is one JSON document. Save it as JSON Lines, with one object on each line.")
    # The first line may be a comment, but not the header of a CSV file whose first column holds JSON.
    return any(line.startswith('{"') for line in (top if top and top[0][:1] in "#/`" else top[:1]))


class JsonLinesTable:
    def __init__(self, path: Path, encoding: str, decimal: str | None) -> None:
        self.path, self._encoding, self._decimal = path, encoding, decimal
        keys: dict[str, Any] = {}
        # A blank is often left out, so any line may be the first with a key.
        for _, row, _ in self._rows():
            keys.update(row or ())
            if len(keys) > MAX_COLUMNS:
                break
        self.header = [key if key.isprintable() else ascii(key) for key in keys]
        self._keys = list(keys)

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        most, size = batch_rows(len(self.header)), self.path.stat().st_size
        rows: list[dict[str, Any] | None] = []
        lines: list[int] = []
        characters, bytes_read = 0, [0]
        for line, row, length in self._rows(bytes_read.append):
            rows.append(row)
            lines.append(line)
            characters += length
            if len(rows) == most or characters > BATCH_CHARACTERS:
                yield replace(self._cells(rows, lines, positions), done=bytes_read[-1] / size)
                rows, lines, characters = [], [], 0
        yield self._cells(rows, lines, positions)

    def _rows(
        self, on_position: Callable[[int], None] = lambda _: None
    ) -> Iterator[tuple[int, dict[str, Any] | None, int]]:
        """Each line's number, object (None if it is none) and length."""
        with closing(read_lines(self.path, self._encoding, on_position)) as lines:
            for number, line in enumerate(lines, 1):
                if line.isspace():
                    continue
                try:
                    row, end = _decode(text := line.strip(" \t,\r\n"))
                    if end != len(text) or type(row) is not dict:
                        row = None
                    elif line.count("{") > 1:
                        row = flatten(row)
                except (ValueError, RecursionError):
                    row = None
                yield number, row, len(line)

    def _cells(self, rows: list[dict[str, Any] | None], lines: list[int], positions: Collection[int]) -> Cells:
        faults = ["is not a JSON object" if row is None else None for row in rows]
        objects = [row or {} for row in rows]
        columns = {position: self._column(position, objects, faults) for position in sorted(positions)}
        return Cells(pl.Series(lines, dtype=pl.Int64), pl.Series(faults, dtype=pl.String), columns, 1.0)

    def _column(self, position: int, rows: list[dict[str, Any]], faults: list[str | None]) -> pl.Series:
        name, values = self.header[position], list(map(dict.get, rows, repeat(self._keys[position])))
        if set(map(type, values)) <= {str, NoneType}:
            texts = list(filter(None, values))
            if max(map(len, texts), default=0) <= MAX_FIELD_CHARACTERS and "".join(texts).isprintable():
                return pl.Series(name, values, pl.String)
        if (vectors := vectors_in(name, values)) is not None:
            return vectors
        for place, value in enumerate(values):
            try:
                values[place] = None if value is None else value_text(value, self._decimal)
            except ValueError as problem:
                values[place], faults[place] = None, faults[place] or f"has a value in {name!r} that {problem}"
        return pl.Series(name, values, pl.String)


def flatten(row: dict[str, Any], prefix: str = "", opens: Callable[[str], bool] | None = None) -> dict[str, Any]:
    """An object's values, with nested keys as `customer.id`. `opens`, if given, picks by name the objects to open."""
    found: dict[str, Any] = {}
    for key, value in row.items():
        if type(value) is dict and (opens is None or opens(prefix + key)):
            found |= flatten(value, f"{prefix}{key}.", opens)
        else:
            found[prefix + key] = value
        is_of_one = type(value) is list and len(value) == 1 and type(value[0]) is dict
        if is_of_one and (opens is None or opens(prefix + key + ONLY_ITEM)):
            found |= flatten(value[0], f"{prefix}{key}{ONLY_ITEM}.", opens)
    return found
