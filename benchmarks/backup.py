"""CPU time and peak memory of `ringtrace backup` and `restore`, embedded. See docs/benchmarks.md."""

import argparse
import os
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

MAPPING = """
id = "id"
time = "time"
amount = "amount"
label = "fraud"
label_delay = "7d"
features = ["category"]

[entities]
user = { type = "user", role = "payer" }
shop = { type = "shop", role = "payee" }
device = { type = "device" }
"""
MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


def write_rows(path: Path, rows: int) -> None:
    draw, start = random.Random(0).randrange, datetime(2025, 1, 1, tzinfo=UTC)
    with path.open("w") as file:
        file.write("id,time,amount,fraud,category,user,shop,device\n")
        for number in range(rows):
            time, user = (start + timedelta(seconds=10 * number)).isoformat(), draw(rows // 20 + 1)
            amount, fraud = draw(1, 50_000) / 100, int(draw(100) == 0)
            file.write(f"t{number},{time},{amount},{fraud},c{draw(12)},u{user},s{draw(2000)},d{user}\n")


def run(home: Path, *arguments: object) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RINGTRACE_")}
    environment |= {"RINGTRACE_HOME": str(home), "DATABASE_URL": "", "REDIS_URL": ""}
    command = [sys.executable, "-m", "ringtrace", *map(str, arguments)]
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments[0]} failed")
    return f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss / MAXRSS_PER_MB:.0f} MB at most"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000, help="transactions, each with a label")
    rows = parser.parse_args().rows
    with TemporaryDirectory() as name:
        folder = Path(name)
        home, backup = folder / "home", folder / "backup.zip"
        write_rows(folder / "rows.csv", rows)
        (folder / "mapping.toml").write_text(MAPPING)
        run(home, "ingest", folder / "rows.csv", "--mapping", folder / "mapping.toml")
        print("backup: ", run(home, "backup", backup))
        print("restore:", run(folder / "copy", "restore", backup))
        for path in (home / "ringtrace.sqlite3", backup):
            print(f"{path.name}: {path.stat().st_size / 2**20:.0f} MB")


if __name__ == "__main__":
    main()
