"""A file's lines on disk, given back so that all those with one id come together. A line takes 20 bytes of memory."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from graphml.data.spool import Spool


class LineStore:
    def __init__(self) -> None:
        self._spool = Spool()
        self._keys: list[pl.DataFrame] = []

    def add(self, lines: pl.DataFrame) -> None:
        part = self._spool.append(lines)
        key = pl.when(pl.col("id").is_not_null()).then(pl.col("id").hash())
        self._keys.append(lines.select("time", key=key).with_columns(part=pl.lit(part, pl.Int32)))

    def __len__(self) -> int:
        return len(self._keys)

    def is_newest_first(self) -> bool:
        """Whether the newest comes first, by most transactions' steps or, if their times are equal, by most lines."""
        keys = pl.concat(self._keys).drop_nulls()
        rise = pl.col("time").diff().sign()
        within = keys.sort("key", maintain_order=True).select(rise.filter(pl.col("key") == pl.col("key").shift()).sum())
        return bool((within.item() or keys.select(rise.sum()).item()) < 0)

    def parts(self) -> Iterator[pl.DataFrame]:
        """Each part as it was added, but that a line is in the first part that has its id."""
        home = pl.when(pl.col("key").is_null()).then("part").otherwise(pl.min("part").over("key"))
        every, homes = pl.concat(self._keys).select(home).to_series(), []
        for keys in self._keys:
            homes.append(every.head(keys.height))
            every = every.slice(keys.height)

        strays: dict[int, list[int]] = defaultdict(list)
        for part, of_lines in enumerate(homes):
            if (of_lines != part).any():
                away = self._spool.frame(part).with_columns(home=of_lines).filter(of_lines != part)
                for (target,), lines in away.partition_by("home", as_dict=True, include_key=False).items():
                    strays[target].append(self._spool.append(lines))
        for part, of_lines in enumerate(homes):
            own = self._spool.frame(part).filter(of_lines == part)
            yield pl.concat([own, *map(self._spool.frame, strays[part])])

    def close(self) -> None:
        self._spool.close()
