"""A column's cardinality: how its values repeat among transactions, each of which counts once."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from graphml.data.entities import without_placeholders
from graphml.data.proposal.column_profile import ColumnProfile

# What shops write in place of a customer's id.
_NOBODY = r"(?i)^(?:0|-1|guest|anonymous|gast|invit[eé]|invitado|convidado|ospite|an[oóô]nimo|anonym|anonyme|anoniem)$"


@dataclass(frozen=True)
class Cardinality:
    values: pl.Series  # each transaction's, or null

    @property
    def filled(self) -> int:
        return self.values.count()

    @cached_property
    def distinct(self) -> int:
        return self.values.drop_nulls().n_unique()

    @property
    def repeats(self) -> int:
        """The transactions whose value an earlier one had."""
        return self.filled - self.distinct

    @cached_property
    def commonest(self) -> int:
        """The transactions that have the commonest value."""
        return int(self.values.drop_nulls().unique_counts().sort()[-1]) if self.filled else 0

    @cached_property
    def guests(self) -> int:
        """The transactions whose value stands for nobody. Customer 0 may be real, unless far ahead of the others."""
        guests = int(self.values.str.contains(_NOBODY).sum())
        others = self.values.filter(~self.values.str.contains(_NOBODY))
        return guests if guests > 3 * Cardinality(others).commonest else 0

    @cached_property
    def has_filler(self) -> bool:
        """Whether many have one word, such as NOTPROVIDED, where the others have each a code of their own."""
        is_code = self.values.str.contains(r"\d")
        codes, words = Cardinality(self.values.filter(is_code)), Cardinality(self.values.filter(~is_code))
        return words.commonest >= max(5, 0.1 * self.filled) and codes.filled >= max(5, 10 * codes.repeats)

    def where_filled(self, other: "Cardinality") -> "Cardinality":
        """The cardinality among the transactions that have a value in the other column too."""
        return Cardinality(self.values.filter(other.values.is_not_null()))

    def is_finer_than(self, other: "Cardinality") -> bool:
        """Whether most values come with only one of the other column's, and there are more of these."""
        return self.where_filled(other).distinct > other.where_filled(self).distinct and self.determines(other)

    def determines(self, other: "Cardinality") -> bool:
        """Whether most values come with only one of the other column's."""
        pairs = pl.DataFrame({"own": self.values, "other": other.values}).drop_nulls().unique()
        return 0 < pairs.height <= 1.2 * pairs["own"].n_unique()


class SampledTransactions:
    """The sampled lines, grouped by the column that is used as the id, if there is one."""

    def __init__(self, columns: list[ColumnProfile]) -> None:
        ids = next((column.text for column in columns if column.use == "id"), None)
        # Of an order's lines, some exports give the id on the first only.
        self._ids = None if ids is None or ids.n_unique() == ids.count() == len(ids) else ids.forward_fill()

    def values(self, column: ColumnProfile) -> pl.Series:
        """Each transaction's last value."""
        if self._ids is None or len(column.text) != len(self._ids):
            return column.text
        lines = pl.DataFrame({"id": self._ids, "value": column.text})
        return lines.group_by("id", maintain_order=True).agg(pl.col("value").drop_nulls().last())["value"]

    def cardinality(self, column: ColumnProfile) -> Cardinality:
        return Cardinality(without_placeholders(self.values(column)))
