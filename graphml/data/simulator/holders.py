"""A side table that says who holds each simulated account, for the subjects of reports."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from graphml.data.simulator import names

STATES = ("OH", "MI", "IN", "PA", "IL")
FIELDS = ("name", "organization", "birth_date", "street", "city", "state", "zip", "country")
_TABLES = """
[tables]
payers = { file = "holders.csv", key = "account", on = "payer", prefix = "payer_" }
payees = { file = "holders.csv", key = "account", on = "payee", prefix = "payee_" }

"""


def holder_keys() -> str:
    """The TOML that joins the side table to a mapping, and names each subject's columns."""
    import tomlkit

    suffixes = {field: field for field in FIELDS} | {"account": "number"}
    subjects = {link: {field: f"{link}_{end}" for field, end in suffixes.items()} for link in ("payer", "payee")}
    return _TABLES + tomlkit.dumps({"subjects": subjects})


def holders(transactions: pl.DataFrame) -> pl.DataFrame:
    accounts = pl.concat([transactions["payer"], transactions["payee"]]).unique().sort()
    shops = transactions.filter(pl.col("kind") != "transfer")["payee"].implode()
    rng, count = np.random.default_rng(0), len(accounts)
    name, is_shop = pl.col("account").str.replace(r" \(\d+\)$", ""), pl.col("account").is_in(shops)
    born = pl.Series([date(1950, 1, 1) + timedelta(days=days) for days in rng.integers(0, 19_000, count).tolist()])
    address = pl.Series(names.addresses(rng, count)).str.split(", ")
    return accounts.to_frame("account").with_columns(
        name=pl.when(~is_shop).then(name),
        organization=pl.when(is_shop).then(name),
        birth_date=pl.when(~is_shop).then(born),
        street=address.list.first(),
        city=address.list.last(),
        state=pl.Series(rng.choice(STATES, count)),
        zip=pl.Series(rng.integers(43_000, 63_000, count)),
        country=pl.lit("US"),
        number=pl.Series(rng.choice(10**8, count, replace=False) + 71 * 10**8),
    )
