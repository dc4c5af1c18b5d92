"""A transaction's result: pending, completed or declined."""

from collections.abc import Sequence

import polars as pl

from graphml.data.cells import as_words, is_filled
from graphml.data.mapping_parts import Completed
from graphml.results import COMPLETED, DECLINED, PENDING


def read_results(column: pl.Series, spec: Completed, sources: Sequence[pl.Series] = ()) -> pl.Series:
    """Null for a word that is in no list of a mapping that lists the declined ones.

    `sources` are the file's columns that a derived `column` is made from. An expression makes some word of a blank,
    which must not be taken for a decline.
    """
    listed = as_words(column).replace_strict(spec.meanings(), default=None, return_dtype=pl.String)
    result = pl.lit(listed)
    if sources:
        blank = [~is_filled(source) for source in sources]
        unknown = pl.when(result.is_null()).then(pl.any_horizontal(blank)).otherwise(pl.all_horizontal(blank))
        result = pl.when(unknown & result.ne_missing(COMPLETED)).then(pl.lit(PENDING)).otherwise(result)
    if spec.declined is None:
        result = result.fill_null(DECLINED)
    return pl.select(result).to_series()
