"""The swap of payer and payee on a credit. A mapping names the parties as they are on a debit."""

import polars as pl

from graphml.data.mapping import Mapping


def swap_parties(rows: pl.DataFrame, mapping: Mapping) -> pl.DataFrame:
    """Give each link of a credit its counterpart's entity and details. With no counterpart, it ties nothing there."""
    counterparts, swapped = mapping.counterparts(), {}
    for link in mapping.entities:
        other = counterparts.get(link)
        swapped[f"entity:{link}"] = f"entity:{other}" if other else None
    for link, fields in mapping.detail_fields().items():
        other = counterparts.get(link)
        swapped |= {f"detail:{link}:{field}": f"detail:{other}:{field}" if other else None for field in fields}

    def column(name: str | None) -> pl.Expr:
        return pl.col(name) if name and name in rows.columns else pl.lit(None, pl.String)

    return rows.with_columns(
        pl.when("credit").then(column(other)).otherwise(column(name)).alias(name) for name, other in swapped.items()
    )
