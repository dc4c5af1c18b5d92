"""How often the shape namer agrees with IBM's labelled laundering patterns.

python benchmarks/shapes.py patterns.csv [--half even|odd]
"""

import argparse
from collections import Counter

import polars as pl

from graphml.rings.shapes import name_shape

FEWEST_TRANSACTIONS = 5
OUR_WORD = {"stack": "layered"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="with pattern, typology, timestamp, from_bank, from_account, to_bank, to_account")
    parser.add_argument("--half", choices=["even", "odd"], help="by the pattern's number")
    options = parser.parse_args()
    rows = pl.read_csv(options.file, infer_schema=False).filter(pl.col("typology") != "random")
    rows = rows.filter(pl.len().over("pattern") >= FEWEST_TRANSACTIONS).sort("timestamp", maintain_order=True)
    if options.half:
        rows = rows.filter(pl.col("pattern").cast(pl.Int64) % 2 == (options.half == "odd"))
    numbers: dict[tuple[str, ...], int] = {}
    named: Counter[tuple[str, str]] = Counter()
    for (_, typology), pattern in rows.group_by("pattern", "typology"):
        payers, payees = (
            [numbers.setdefault(key, len(numbers)) for key in pattern.select(f"{end}_bank", f"{end}_account").rows()]
            for end in ("from", "to")
        )
        named[OUR_WORD.get(typology, typology), name_shape(zip(payers, payees, strict=True)).pattern] += 1
    for (truth, name), number in sorted(named.items()):
        print(f"{truth:<16}named {name:<16}{number:>4}")
    right = sum(number for (truth, name), number in named.items() if truth == name)
    print(f"{right} of {named.total()} right: {right / named.total():.1%}")


if __name__ == "__main__":
    main()
