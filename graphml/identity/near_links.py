"""The near links of rows that are all in memory, as a backtest's are."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphml.history.events import NO_ENTITY, Ints
from graphml.history.schema import Schema
from graphml.identity.kinds import keys_of


def fill_near_links(
    schema: Schema, times: Sequence[Ints], tables: Sequence[NDArray[np.int32]], categories: Mapping[str, pl.Series]
) -> None:
    """In place, for each source's [rows, links]. Entities are the codes of each type's Categorical."""
    by_type = defaultdict(list)
    for near in schema.near_links:
        by_type[schema.links[near].type].append(near)
    if not by_type:
        return
    order = np.argsort(np.concatenate(times), kind="stable")
    for links in by_type.values():
        written = [schema.near_links[near] for near in links]
        cells = np.concatenate([table[:, written] for table in tables])[order].ravel()
        used = pl.Series(cells[cells != NO_ENTITY]).unique(maintain_order=True)
        values = used.cast(pl.UInt32).cat.to(categories[schema.links[written[0]].type].dtype).cast(pl.String)
        keys = pl.Series(keys_of(str(schema.links[links[0]].near_kind), values.to_list()), dtype=pl.String)
        codes = np.full(cells.max(initial=NO_ENTITY) + 2, NO_ENTITY, np.int32)  # NO_ENTITY reads the last
        codes[used.to_numpy()] = (keys.rank("dense").cast(pl.Int32) - 1).fill_null(NO_ENTITY).to_numpy()
        for table in tables:
            table[:, links] = codes[table[:, written]]
