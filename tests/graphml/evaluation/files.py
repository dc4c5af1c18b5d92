from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from graphml.data.mapping import parse_mapping
from graphml.evaluation.dataset import read_dataset

FIRST = datetime(2025, 3, 1, tzinfo=UTC)
LABELLED = 'label = "fraud"\nlabel_delay = "1s"\n'


def dataset_of(folder, toml, **columns):
    """A dataset and its mapping. Unless given, amounts are equal and times are a minute apart."""
    rows = len(next(iter(columns.values())))
    given = {"at": [FIRST + timedelta(minutes=at) for at in range(rows)], "amount": np.full(rows, 5)} | columns
    pl.DataFrame(given).write_csv(folder / "rows.csv")
    mapping = parse_mapping('time = "at"\namount = "amount"\n' + toml)
    return read_dataset(folder / "rows.csv", mapping), mapping
