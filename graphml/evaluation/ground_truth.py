"""The ground truth of a backtest: the labels as they stand at the end of the file, and the true rings."""

from pathlib import Path

import numpy as np
import polars as pl

from graphml.data.cells import without_blanks
from graphml.data.entities import read_keys
from graphml.data.formats.open_table import open_table
from graphml.data.header import find_column, list_header
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.evaluation.dataset import Dataset
from graphml.history.events import BAD, UNKNOWN, Ints
from graphml.rings.store import MemoryRingStore
from graphml.rings.update import update_rings

END_OF_TIME = 2**62
_RINGS = pl.Schema({"row": pl.Int64, "ring": pl.Int64})


def final_labels(dataset: Dataset, rows: Ints) -> Ints:
    """The last that the file says of each row. No score may use a label without a time, but it can judge one."""
    history = dataset.history
    stated = history.labels(rows, END_OF_TIME, matured_by=-END_OF_TIME)
    undated = dataset.undated_labels[rows]
    source = history.schema.sources[history.sources[rows[0]]].name if len(rows) else None
    matured = history.labels(rows, END_OF_TIME, matured_by=history.now_of(source))
    return np.where((stated == UNKNOWN) & (undated != UNKNOWN), undated, matured)


def read_true_rings(path: Path, mapping: Mapping, dataset: Dataset) -> pl.DataFrame:
    """The `row` and `ring` of each member that a file of ids and rings names."""
    id_names, ring_names = (mapping.id or "id", "id"), ("ring", "ring_id")
    table = open_table(path, mapping.encoding, id_names + ring_names)
    positions = []
    for names in (id_names, ring_names):
        found = [position for name in names if (position := find_column(table, name)) is not None]
        if not found:
            raise InputError(f"{path} needs a column `{names[0]}` (for --rings). {list_header(table)}")
        positions.append(found[0])
    parts = []
    for cells in table.batches(positions):
        if (faulty := cells.faults.is_not_null()).any():
            raise InputError(f"{path}, line {cells.lines.filter(faulty)[0]}: the row {cells.faults.drop_nulls()[0]}.")
        ids, rings = (without_blanks(read_keys(cells.columns[position])) for position in positions)
        parts.append(pl.DataFrame({"id": ids, "ring": rings}).drop_nulls())
    members = dataset.ids.to_frame("id").with_row_index("row").join(pl.concat(parts).unique(), "id")
    if members.is_empty():
        raise InputError(f"None of the ids in {path} (for --rings) is that of a transaction.")
    return members.select("row", pl.col("ring").rank("dense")).cast(_RINGS).sort("row", "ring")


def fraud_groups(dataset: Dataset, rows: Ints, labels: Ints) -> pl.DataFrame:
    """As `read_true_rings`, for want of them: the rings that the ring finder makes when it is told the labels."""
    frauds = dataset.history.seqs[rows[labels == BAD]].tolist()
    store = MemoryRingStore(score_of=dict.fromkeys(frauds, 1.0))
    store.apply(update_rings(dataset.history, store, frauds, 1.0, int(dataset.history.times[rows].max())))
    ring_of = store.ring_of
    members = dataset.history.rows_of(np.fromiter(ring_of, np.int64))
    groups = pl.DataFrame({"row": members, "ring": list(ring_of.values())}, _RINGS)
    return groups.filter(np.isin(members, rows[labels == BAD])).sort("row")
