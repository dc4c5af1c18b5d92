"""Lists a file's shifts, and counts the faults put into it that are caught. It needs no database.

python benchmarks/shifts.py [FILE MAPPING]
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

import polars as pl

from graphml.data.mapping import load_mapping
from graphml.data.simulator import simulate
from graphml.data.transaction_reader import read_transactions
from graphml.monitoring.measures import DayRows, Measure, Values, measure_day
from graphml.monitoring.shift_detection import BASELINE_DAYS, find_shifts, reaches_its_end
from graphml.monitoring.shift_messages import period_in_words, shift_message
from graphml.monitoring.sketches import Sketch, drifts

FIRST_FAULT, FAULTS_EVERY = 15, 5  # days


def day_rows(path: Path, mapping_path: Path) -> Iterator[tuple[date, DayRows]]:
    mapping = load_mapping(mapping_path)
    links = mapping.graph_schema.written_links
    rows = pl.concat(batch.rows for batch in read_transactions(path, mapping, b"benchmark"))
    local = pl.col("time").cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(mapping.timezone)
    entities = {link.name: (link.type + ":" + pl.col(f"entity:{link.name}")).hash() for link in links}
    rows = rows.select(
        "base_amount",
        pl.selectors.starts_with("feature:"),
        day=local.dt.date(),
        hours=local.dt.hour() + local.dt.minute() / 60,
        entities=pl.struct(**{k: pl.when(pl.col(f"entity:{k}").is_not_null()).then(v) for k, v in entities.items()}),
    )
    seen: set[int] = set()
    for (day,), part in sorted(rows.partition_by("day", as_dict=True).items()):
        used = part["entities"].struct.unnest()
        today = {entity for column in used for entity in column.drop_nulls().to_list()}
        features = part.select(pl.selectors.starts_with("feature:")).rename(lambda name: name.partition(":")[2])
        known = pl.Series([*today & seen], dtype=pl.UInt64)
        yield day, DayRows(part["hours"], part["base_amount"], used, known, features)
        seen |= today


def faults(rows: DayRows) -> Iterator[tuple[str, str, DayRows]]:
    """Each fault's name, the key that should shift, and the day with that fault."""
    halved = (rows.hours.gather_every(2), rows.amounts.gather_every(2), rows.entities.gather_every(2))
    yield "half-size day", Measure.ROWS.of(), DayRows(*halved, rows.known, rows.features.gather_every(2))
    for link in rows.entities.columns:
        changes = [
            ("changed format", Measure.MATCH, pl.col(link) ^ 1),
            ("empty on 60% more", Measure.FILL, pl.when(pl.int_range(pl.len()) % 5 < 2).then(link).alias(link)),
        ]
        for name, measure, column in changes:
            yield name, measure.of(link), replace(rows, entities=rows.entities.with_columns(column))


def measured_days(path: Path, mapping: Path) -> dict[date, Values]:
    days: dict[date, Values] = {}
    sketches: dict[date, dict[str, Sketch]] = {}
    for day, rows in day_rows(path, mapping):
        days[day], sketched = measure_day(rows)
        days[day] |= drifts(sketched, [each for then, each in sketches.items() if (day - then).days <= BASELINE_DAYS])
        sketches[day] = sketched
    return days


def main(path: Path, mapping: Path) -> None:
    days = measured_days(path, mapping)
    caught: dict[str, list[bool]] = {}
    for day, rows in islice(day_rows(path, mapping), FIRST_FAULT, None, FAULTS_EVERY):
        for name, key, faulty in faults(rows):
            found = find_shifts(days | {day: measure_day(faulty)[0]}, day)
            caught.setdefault(name, []).append(key in {shifted.key for shifted in found})
    first, last = min(days), max(days)
    alarmed = set()
    for day in (first + timedelta(n) for n in range((last - first).days + 1)):
        for shifted in find_shifts(days, day, whole=day < last or reaches_its_end(days, day)):
            alarmed.add(day)
            print(" ", shift_message(shifted, period_in_words(day, day, ongoing=False)))
    print(f"{len(alarmed)} of {len(days)} days have a shift.")
    for name, results in caught.items():
        print(f"{name}: caught on the same day in {sum(results)} of {len(results)} trials")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE MAPPING", help="simulated data by default")
    with tempfile.TemporaryDirectory() as folder:
        main(*(parser.parse_args().files or simulate().write(Path(folder))))
