"""How often a ring's pattern agrees with IBM's labelled laundering patterns.

python benchmarks/flow_patterns.py patterns.csv [--half even|odd]
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from graphml.data.mapping import parse_mapping
from graphml.evaluation.dataset import read_dataset
from graphml.rings.patterns import describe_ring

FEWEST_TRANSACTIONS = 5
OUR_WORD = {"stack": "layered"}
MAPPING = """
time = "timestamp"
amount = "amount"
[entities]
sender = { type = "account", role = "payer", columns = ["from_bank", "from_account"] }
receiver = { type = "account", role = "payee", columns = ["to_bank", "to_account"] }
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="with pattern, typology, timestamp, from_bank, from_account, to_bank, to_account")
    parser.add_argument("--half", choices=["even", "odd"], help="by the pattern's number")
    options = parser.parse_args()
    rows = pl.read_csv(options.file, infer_schema=False).filter(pl.col("typology") != "random")
    rows = rows.filter(pl.len().over("pattern") >= FEWEST_TRANSACTIONS).sort("timestamp", maintain_order=True)
    if options.half:
        rows = rows.filter(pl.col("pattern").cast(pl.Int64) % 2 == (options.half == "odd"))
    rows = rows.with_columns(pl.lit("1").alias("amount"))
    with TemporaryDirectory() as folder:
        rows.write_csv(Path(folder, "rows.csv"))
        history = read_dataset(Path(folder, "rows.csv"), parse_mapping(MAPPING)).history
    named: Counter[tuple[str, str]] = Counter()
    for (_, typology), pattern in rows.with_row_index("row").group_by("pattern", "typology"):
        found = describe_ring(history, pattern["row"].cast(pl.Int64).to_numpy(), history.now())
        named[OUR_WORD.get(typology, typology), found.pattern] += 1
    for (truth, name), number in sorted(named.items()):
        print(f"{truth:<16}named {name:<16}{number:>4}")
    right = sum(number for (truth, name), number in named.items() if truth == name)
    print(f"{right} of {named.total()} right: {right / named.total():.1%}")


if __name__ == "__main__":
    main()
