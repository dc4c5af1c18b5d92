"""Small files and mappings for the reader's tests."""

import csv
import io
import tempfile
from datetime import datetime
from pathlib import Path

import polars as pl

from graphml.clock import to_micros
from graphml.data.mapping import parse_mapping
from graphml.data.transaction_reader import TransactionBatch, read_transactions

KEY = b"a key for tests"
BASE = 'time = "at"\namount = "amount"\n'


def micros(iso):
    return to_micros(datetime.fromisoformat(iso))


def csv_text(columns, delimiter=","):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
    return text.getvalue()


def read_file(path, toml=BASE, key=KEY):
    """The whole file as one batch."""
    batches = list(read_transactions(path, parse_mapping(toml), key))
    return TransactionBatch(
        *(pl.concat(getattr(batch, part) for batch in batches) for part in TransactionBatch.__annotations__)
    )


def read(content, toml=BASE, key=KEY):
    """Text and bytes are saved as they are, and a data frame as Parquet."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "export"
        if isinstance(content, pl.DataFrame):
            content.write_parquet(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, toml, key)


def read_rows(toml, header, *lines):
    return read("\n".join([header, *lines]) + "\n", toml)


def read_columns(toml=BASE, *, parquet=False, key=KEY, **columns):
    """`at` and `amount` are filled in unless they are given."""
    height = len(next(iter(columns.values())))
    columns = {"at": ["2025-03-01 10:00:00"] * height, "amount": ["5"] * height} | columns
    return read(pl.DataFrame(columns) if parquet else csv_text(columns), toml, key)


def iban(country, number):
    """With its check digits, in groups of four."""
    check = 98 - int("".join(str(int(character, 36)) for character in f"{number}{country}00")) % 97
    compact = f"{country}{check:02}{number}"
    return " ".join(compact[start : start + 4] for start in range(0, len(compact), 4))
