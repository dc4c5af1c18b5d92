"""Legacy ids: under a mapping with no `id`, rows stored before IBANs had one spelling keep the ids they got then."""

from collections.abc import Collection

import polars as pl

from graphml.data.entities import FORMER
from scoring.events.comparison import find_stored
from scoring.events.content_hash import content_hashes
from scoring.models import SourceRef


def with_former_stems(stems: pl.Series, rows: pl.DataFrame, loose: Collection[str], source: SourceRef) -> pl.Series:
    """The hashes that name the rows: `stems`, except where a row is stored under that of its IBANs as written."""
    written = {name.replace(FORMER, "entity:", 1): rows[name] for name in rows.columns if name.startswith(FORMER)}
    if all(column.equals(rows[name]) for name, column in written.items()):
        return stems
    former = content_hashes(rows.with_columns(**written | dict.fromkeys(loose, pl.lit(None, pl.String))))
    first_names = former + "-1"
    is_stored = first_names.is_in(list(find_stored(first_names.to_list(), source)))
    return former.zip_with(is_stored, stems)
