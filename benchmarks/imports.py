"""Times reading and storing simulated exports, and their peak memory. Run: python benchmarks/imports.py [--rows N]

Each measurement has a process of its own, timed from after its imports. A row has 17 columns: 7 entities, a label and
an outcome among them.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS_PER_CUSTOMER = 12.6  # in the simulator's 90 days
XLSX_ROWS = 50_000
SLOW_SHARE = 4
PROCESSES = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)  # a workbook is read in a second one


def write_files(folder: Path, rows: int) -> None:
    import polars as pl
    from openpyxl import Workbook

    from graphml.data.simulator import simulate

    simulation = simulate(customers=round(rows / ROWS_PER_CUSTOMER))
    csv, _ = simulation.write(folder)
    frame = pl.read_csv(csv, infer_schema=False)
    simulation.transactions.write_parquet(folder / "transactions.parquet")
    frame.head(frame.height // SLOW_SHARE).write_ndjson(folder / "transactions.jsonl")
    copies = (frame.with_columns(pl.col("id") + f"-{copy}") for copy in range(SLOW_SHARE))
    pl.concat(copies).write_csv(folder / "longer.csv")
    frame.with_columns(amount=pl.lit("1.23")).write_csv(folder / "amended.csv")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in (frame.columns, *frame.head(XLSX_ROWS).iter_rows()):
        sheet.append(row)
    workbook.save(folder / "transactions.xlsx")


def cpu_seconds() -> float:
    return sum(usage.ru_utime + usage.ru_stime for usage in map(resource.getrusage, PROCESSES))


def measure(work: str, path: Path) -> dict[str, float]:
    import django

    django.setup()
    from accounts.management.base import prepare_installation
    from graphml.data.mapping import load_mapping
    from graphml.data.transaction_reader import read_transactions
    from graphml.progress import silent
    from scoring.imports.take_back import take_back_import, undo_import
    from scoring.imports.transactions import TransactionsImported, ingest
    from scoring.models import Import

    mapping, counts = load_mapping(path.parent / "mapping.toml"), []
    if work == "store":
        prepare_installation()
    start, cpu = time.perf_counter(), cpu_seconds()
    if work == "read":
        counts = [batch.rows.height for batch in read_transactions(path, mapping, b"key")]
    elif work == "undo":
        record = Import.objects.filter(name=path.name).earliest("pk")
        take_back_import(None, record, "A benchmark")
        undo_import(silent, record.pk)
        counts = [record.counts["stored"] + record.changed]
    else:
        reports: list[TransactionsImported] = []
        ingest(None, [path], mapping, silent, reports.append)
        counts = [each.counts.stored + each.counts.repeated + each.counts.amended for each in reports]
    peak = sum(resource.getrusage(who).ru_maxrss for who in PROCESSES) / (2**20 if sys.platform == "darwin" else 2**10)
    return {"rows": sum(counts), "seconds": time.perf_counter() - start, "cpu": cpu_seconds() - cpu, "mb": peak}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--only", help="a word of the measurements to take")
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        work, path = options.step[0], Path(options.step[1])
        print(json.dumps(write_files(path, options.rows) if work == "write" else measure(work, path)))
        return

    from tests.installation import Installation  # not above, where it would add to the steps' memory

    with tempfile.TemporaryDirectory() as folder:

        def step(work: str, file: str, home: str = "home") -> dict[str, float]:
            environment = Installation(f"{folder}/{home}", DJANGO_SETTINGS_MODULE="ringtrace.settings").environment
            command = [sys.executable, "-P", __file__, f"--rows={options.rows}", "--step", work, f"{folder}/{file}"]
            return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)

        step("write", "")  # not in this process, whose peak memory its children would inherit
        print(f"{'':<26}{'rows':>10}{'rows/s':>10}{'per CPU s':>11}{'peak MB':>9}")
        for name, *arguments in [
            ("read CSV", "read", "transactions.csv"),
            ("read CSV, 4x as long", "read", "longer.csv"),
            ("read Parquet", "read", "transactions.parquet"),
            ("read JSON Lines", "read", "transactions.jsonl"),
            ("read xlsx", "read", "transactions.xlsx"),
            ("store CSV", "store", "transactions.csv"),
            ("store it again", "store", "transactions.csv"),
            ("store a change to each row", "store", "amended.csv"),
            ("store: take back those", "undo", "amended.csv"),
            ("store: take back the rows", "undo", "transactions.csv"),
            ("store CSV, 4x as long", "store", "longer.csv", "other"),
        ]:
            if (options.only or "") in name:
                rows, seconds, cpu, peak = step(*arguments).values()
                print(f"{name:<26}{rows:>10,}{rows / seconds:>10,.0f}{rows / cpu:>11,.0f}{peak:>9,.0f}", flush=True)


if __name__ == "__main__":
    main()
