"""Times each feature through each interface, on simulated data from a new seed, and prints the figures as Markdown."""

import argparse
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scale.commands import command, measure_commands, own_process
from benchmarks.scale.library import measure_library
from benchmarks.scale.recorder import Recorder, read_figures
from benchmarks.scale.scenarios import QUICK, SCENARIOS, Scenario, write_files
from benchmarks.scale.server import measure_server
from benchmarks.scale.table import tables
from tests.installation import Installation, free_port
from tests.services.servers import postgresql_server, redis_server

SETUPS = ("embedded", "shared", "library")


@contextmanager
def new_installation(setup: str) -> Iterator[Installation]:
    with TemporaryDirectory() as name:
        home = Path(name, "home")
        if setup == "embedded":
            yield Installation(home)
            return
        port, redis_port = free_port(), free_port()
        database, redis = f"postgres://postgres@127.0.0.1:{port}/postgres", f"redis://127.0.0.1:{redis_port}/0"
        with (
            postgresql_server(port, "-c", "fsync=on"),
            redis_server(redis, name, "--port", str(redis_port), "--save", ""),
        ):
            yield Installation(home, DATABASE_URL=database, REDIS_URL=redis)


def measure(record: Recorder, setup: str, scenario: Scenario, files: Path) -> None:
    if setup == "library":
        with own_process() as process:
            process.submit(measure_library, record, files / "stored").result()
        return
    with new_installation(setup) as installation:
        measure_commands(record, installation, scenario, files)
        measure_server(record, installation, scenario, files)
        command(record, installation, "`backup`", "backup", backup := installation.home.with_name("backup.zip"))
        with new_installation(setup) as empty:
            command(record, empty, "`restore`", "restore", backup)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--scenarios", nargs="*", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--setups", nargs="+", choices=SETUPS, default=SETUPS)
    parser.add_argument(
        "--quick", action="store_true", help="one tiny scenario with every shape: shows that it runs, not how fast"
    )
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--results", type=Path, help="a JSON Lines file to add to; the tables show all that it holds")
    options = parser.parse_args()
    scenarios = {"quick": QUICK} if options.quick else {name: SCENARIOS[name] for name in options.scenarios}
    print(f"Seed {options.seed}", file=sys.stderr)
    with TemporaryDirectory() as folder:
        results = options.results or Path(folder, "results.jsonl")
        for name, scenario in scenarios.items():
            with TemporaryDirectory() as files:
                with own_process() as process:
                    counts = process.submit(write_files, scenario, options.seed, Path(files)).result()
                for setup in options.setups:
                    record = Recorder(results, name, setup)
                    record.note("", "transactions", counts["stored"])
                    measure(record, setup, scenario, Path(files))
        print("\n".join(tables(read_figures(results))))


if __name__ == "__main__":
    main()
