"""What training and evaluation read: the history and the feature columns, with each row as it was first known."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from graphml.data.mapping import Mapping
from graphml.history.first_known import Corrections, as_first_known
from graphml.history.index import History
from graphml.history.schema import Schema, link_name
from graphml.models.column_encoder import PREFIX
from scoring.events.amendments import RowVersion, versions_of
from scoring.events.log_reader import cause_of
from scoring.features.columns import StoredColumns
from scoring.features.history import current_history
from scoring.models import MappingVersion, SourceRef, source_pk
from scoring.sources.mappings import all_feature_columns, mapping_of

SHARED_KEYS = ("encoding", "decimal", "date_order", "lines", "only", "skip")  # these bear on how any column reads


@contextmanager
def first_known(
    schema: Schema, source: SourceRef = None, names: list[str] | None = None
) -> Iterator[tuple[History, "FirstKnownColumns"]]:
    """As `current_history`, for a model of that source, with the feature columns of those names, or with all."""
    names = all_feature_columns() if names is None else names
    with current_history(schema) as present:
        corrections = stored_corrections(source)
        with as_first_known(present, corrections) as history:
            yield history, FirstKnownColumns(names, history.cutoff, corrections)


def stored_corrections(source: SourceRef) -> Corrections:
    """Those of the source's own columns, and of every source's links."""
    remapped, loose = set[str](), set[str]()
    for pk, group in groupby(MappingVersion.objects.order_by("source", "pk"), lambda version: version.source_id):
        versions = list(group)
        mappings = list(map(mapping_of, versions))
        features = [PREFIX + name for name in versions[-1].feature_columns]
        columns = [column for old, new in pairwise(mappings) for column in _remapped(old, new, features)]
        remapped |= _as_stored(columns, mappings[-1], is_own=pk == source_pk(source))
        loose |= _as_stored(versions[-1].loose_columns, mappings[-1], is_own=pk == source_pk(source))
    return Corrections(frozenset(remapped), frozenset(loose))


def _as_stored(columns: list[str], mapping: Mapping, is_own: bool) -> set[str]:
    """With links by their names in the installation. Other columns' names are the same in several sources."""
    keys = {column.removeprefix("entity:") for column in columns if column.startswith("entity:")}
    others = {column for column in columns if is_own and not column.startswith("entity:")}
    return others | {f"entity:{link_name(mapping.source, key)}" for key in keys}


def _remapped(old: Mapping, new: Mapping, features: list[str]) -> list[str]:
    """The columns that the new mapping may read otherwise. In the rest, a change is a real one."""
    differs = {key: getattr(old, key) != getattr(new, key) for key in Mapping.model_fields}
    tables_differ = any(old.tables[name] != new.tables[name] for name in old.tables.keys() & new.tables.keys())
    all_differ = tables_differ or any(differs[key] for key in SHARED_KEYS)
    names = {column: column.removeprefix(PREFIX) for column in features}
    columns = {column: old.keeps_na(name) != new.keeps_na(name) for column, name in names.items()}
    columns |= {"amount": differs["amount"] or differs["currency"], "result": differs["completed"]}
    for link in old.entities.keys() & new.entities.keys():
        columns[f"entity:{link}"] = old.entities[link] != new.entities[link] or differs["phone_country"]
    return [column for column, is_remapped in columns.items() if is_remapped or all_differ]


@dataclass(frozen=True)
class FirstKnownColumns(StoredColumns):
    """Each row's first values, with the corrections that came by the cutoff."""

    corrections: Corrections = field(default_factory=Corrections)

    def texts(self, seqs: list[int]) -> dict[int, str]:
        texts = StoredColumns(self.names, cutoff=0).texts(seqs)
        if any(PREFIX + name in self.corrections.remapped | self.corrections.loose for name in self.names):
            changed = [seq for seq, text in super().texts(seqs).items() if text != texts[seq]]
            for seq, versions in versions_of(changed).items():
                texts[seq] = json.dumps({name: self._value(PREFIX + name, versions) for name in self.names})
        return texts

    def _value(self, column: str, versions: list[RowVersion]) -> str | None:
        known: str | None = versions[0].values.get(column)
        for before, after in pairwise(version for version in versions if version.since <= self.cutoff):
            old, new = before.values.get(column), after.values.get(column)
            if old != new and self.corrections.include(column, cause_of(after.source), old is None, known == old):
                known = new
        return known
