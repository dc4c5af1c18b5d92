"""The text of a table's lines: features, ids, currencies and entities' values. Each is read when first used."""

import hashlib
import json
import logging
import threading
from collections.abc import Iterable
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
import polars as pl
from django.conf import settings

from graphml.columnar.table import NEVER, Table, with_room
from graphml.expressions.columns import ID, Column
from graphml.expressions.values import BLANK, Codes, Dictionary, Texts
from graphml.history.events import Ints
from scoring.db import bulk_sql
from scoring.events.log import fingerprint
from scoring.features.columns import ROWS_PER_READ, as_of_cutoff

logger = logging.getLogger(__name__)

FEW_LINES = 2_000  # are read from the database, which spares loading a whole column
UNSAVED_LINES = 50_000
FOLDER = "cells"


class Cells:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._columns: dict[Column, _CodedColumn] = {}
        self._recent: dict[int, tuple[str, str | None, dict[str, str | None]]] = {}  # by line

    def of(self, column: Column, lines: Ints, often: bool = False) -> Texts:
        """With `often`, the column is loaded however few the lines are."""
        # An earlier version may have been corrected, which only the whole column tells.
        if not often and len(lines) <= FEW_LINES and (self._table.lines.until[lines] == NEVER).all():
            return Texts.of(self._few(column, lines.tolist()))
        coded = self._columns.get(column) or self._columns.setdefault(column, _CodedColumn(column))
        with coded.lock:
            if coded.filled < self._table.count:
                self._fill(coded, self._table.count)
            return Texts(coded.codes[lines], coded.dictionary)

    def _fill(self, coded: "_CodedColumn", count: int) -> None:
        if not coded.filled and count >= UNSAVED_LINES:
            coded.load(count)
        first = coded.filled
        coded.codes = with_room(coded.codes, count)
        if count - first <= FEW_LINES:
            coded.codes[first:count] = coded.codes_of(self._few(coded.column, range(first, count)))
        else:
            for start in range(first, count, ROWS_PER_READ):
                lines = np.arange(start, min(start + ROWS_PER_READ, count))
                coded.codes[lines] = coded.codes_of(self._many(coded.column, lines))
        self._table.correct(coded.codes, first, count)
        coded.filled = count
        if count - first >= UNSAVED_LINES:
            coded.save(int(self._table.lines.event[count - 1]))

    def _few(self, column: Column, lines: list[int] | range) -> list[str | None]:
        recent = self._recent = self._recent if len(self._recent) <= FEW_LINES else {}
        if missing := [line for line in lines if line not in recent]:
            rows = self._read(np.array(missing), "currency", "features", first="t.external_id")
            recent |= {line: (*row[:2], json.loads(row[2])) for line, row in zip(missing, rows, strict=True)}
        if column.origin == "feature":
            return [recent[line][2].get(column.name) for line in lines]
        return [recent[line][0] if column == ID else recent[line][1] for line in lines]

    def _many(self, column: Column, lines: Ints) -> list[str | None]:
        if column == ID:
            return [row[0] for row in self._read(lines, first="t.external_id")]
        if column.origin != "feature":
            return [row[1] for row in self._read(lines, "currency")]
        texts = pl.Series([row[1] for row in self._read(lines, "features")], dtype=pl.String)
        return texts.str.json_decode(pl.Struct({column.name: pl.String})).struct.unnest().to_series().to_list()

    def _read(self, lines: Ints, *fields: str, first: str = "NULL") -> list[Any]:
        """A line's values are on the amendment that replaced it, or else on the row."""
        cutoff, seqs, replaced_at = self._table.cutoff, self._table.lines.seq[lines], self._table.lines.until[lines]
        keys = np.where(replaced_at == NEVER, seqs, replaced_at).tolist()
        condition, param = bulk_sql.in_condition("t.seq", keys)
        selected = ", ".join([first, *map(as_of_cutoff, fields)])
        sql = f"SELECT t.seq, {selected} FROM scoring_transaction t WHERE {condition}"
        found = {row[0]: row[1:] for row in bulk_sql.fetch(sql, [*[cutoff] * len(fields), param])}
        if len(found) < len(keys):
            selected = ", ".join([first, *(f"CAST(a.{field} AS text)" for field in fields)])
            tables = "scoring_amendment a JOIN scoring_transaction t ON t.seq = a.transaction_id"
            sql = f"SELECT a.seq, {selected} FROM {tables}"
            found |= {row[0]: row[1:] for row in bulk_sql.fetch_in(sql, "a.seq", set(keys) - found.keys())}
        return [found[key] for key in keys]


class _CodedColumn:
    """One column's codes by line. A copy on disk spares the next process reading it from the database."""

    def __init__(self, column: Column) -> None:
        self.column, self.lock = column, threading.Lock()
        self.codes, self.filled = np.zeros(0, np.int32), 0
        self._texts: list[str] = []
        self._code_of: dict[str, int] = {}
        self.dictionary = Dictionary(self._texts)
        self._path = Path(settings.HOME, FOLDER, hashlib.sha256(repr(column).encode()).hexdigest()[:16])

    def codes_of(self, cells: list[str | None]) -> list[int]:
        code_of, texts = self._code_of, self._texts
        if cells and len(code_of) < len(texts):
            code_of.update(zip(texts, range(len(texts)), strict=True))
        for cell in dict.fromkeys(cells):
            if cell and cell not in code_of:
                code_of[cell] = len(texts)
                texts.append(cell)
        return [code_of[cell] if cell else BLANK for cell in cells]

    def load(self, most: int) -> None:
        try:
            with np.load(self._path) as saved:
                codes, (cutoff, log, texts) = saved["codes"], json.loads(saved["about"].tobytes())
        except FileNotFoundError:
            return
        except Exception as error:  # whatever is wrong with it, the database has the truth
            logger.warning("A column is read from the database. %s", error)
            return
        if len(codes) <= most and log == fingerprint(cutoff):
            self.codes, self.filled, self._texts[:], self._code_of = codes, len(codes), texts, {}

    def save(self, cutoff: int) -> None:
        about = json.dumps([cutoff, fingerprint(cutoff), self._texts]).encode()
        try:
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            with NamedTemporaryFile(dir=self._path.parent) as file:
                np.savez(file, codes=self.codes[: self.filled], about=np.frombuffer(about, np.uint8))
                file.flush()
                self._path.unlink(missing_ok=True)
                self._path.hardlink_to(file.name)
        except OSError as error:
            logger.warning("A column could not be saved: %s", error)


class EntityValues:
    """The values of the entities of one type that have been asked for, as a dictionary."""

    def __init__(self) -> None:
        self._lock, self._texts = threading.Lock(), list[str]()
        self._dictionary = Dictionary(self._texts)
        self._codes = np.zeros(0, np.int32)  # by id, 1 more than the code. The last place is for NO_ENTITY

    def of(self, ids: Codes) -> Texts:
        with self._lock:
            codes = self._codes = with_room(self._codes, int(ids.max(initial=0)) + 2)
            found = codes[ids]
            if not found.all() and len(missing := ids[(found == 0) & (ids >= 0)]):
                self._read(np.unique(missing).tolist())
                found = codes[ids]
        return Texts(found - 1, self._dictionary)

    def _read(self, ids: Iterable[int]) -> None:
        found, values = bulk_sql.transposed(bulk_sql.fetch_in("SELECT id, value FROM scoring_entity", "id", ids), 2)
        self._codes[found] = np.arange(len(found)) + len(self._texts) + 1
        self._texts += values
