"""The installation's mapping and its versions."""

from collections.abc import Iterable

from accounts import audit
from accounts.models import User
from graphml.data.header import is_feature
from graphml.data.mapping import Mapping
from graphml.data.mapping_diff import changes, clashes
from graphml.errors import InputError
from scoring.db import bulk_sql
from scoring.models import MappingVersion, Transaction


def current_version() -> MappingVersion | None:
    return MappingVersion.objects.order_by("pk").last()


def mapping_of(version: MappingVersion) -> Mapping:
    return Mapping.model_validate(version.content)


def current_mapping() -> Mapping | None:
    version = current_version()
    return mapping_of(version) if version else None


def required_version() -> MappingVersion:
    if version := current_version():
        return version
    raise InputError(
        "No transactions are stored yet. Upload them on the Data page, or run: ringtrace ingest FILE --mapping MAPPING"
    )


def mapped_features(version: MappingVersion) -> list[str]:
    """The stored feature columns that a new model may learn from. Earlier models still read the dropped ones."""
    mapping = mapping_of(version)
    return [name for name in version.feature_columns if is_feature(mapping, name)]


def clashing_keys(old: MappingVersion, mapping: Mapping) -> str:
    """The keys that meant something else then, for a message. There can be any only once its rows are taken back."""
    return ", ".join(sorted({f"`{key}`" for key, _ in clashes(mapping_of(old), mapping)}))


def mapping_changes(mapping: Mapping) -> list[str]:
    """What the mapping would change for models. It is refused if it would give stored rows another meaning."""
    oldest = Transaction.objects.order_by("seq").values_list("mapping", flat=True).first()
    if oldest is None:
        return []
    earlier = [mapping_of(version) for version in MappingVersion.objects.filter(pk__gte=oldest).order_by("-pk")]
    causes = [why for old in earlier for _, why in clashes(old, mapping)]
    kept = earlier[0]
    dropped = kept.entities.keys() - mapping.entities.keys() or {*kept.features} - {*mapping.features}
    if dropped and mapping.id is None:
        causes.append("with no `id`, rows are known by their content, so no entity or feature can be dropped")
    if causes:
        raise InputError(f"This mapping can't follow the installation's: {'; '.join(dict.fromkeys(causes))}.")
    return changes(kept, mapping)


def loose_columns(mapping: Mapping, feature_columns: Iterable[str]) -> list[str]:
    """`MappingVersion.loose_columns`, once rows with those features are stored under the mapping."""
    version = current_version()
    if version is None or not Transaction.objects.exists():
        return []
    before = _columns(mapping_of(version), mapped_features(version))
    features = [name for name in [*version.feature_columns, *feature_columns] if is_feature(mapping, name)]
    return sorted({*version.loose_columns} | (before ^ _columns(mapping, features)))


def save_mapping(actor: User | None, mapping: Mapping, feature_columns: Iterable[str]) -> MappingVersion:
    """Make the mapping the current version, unless it already is."""
    features = list(feature_columns)
    with audit.locked():
        changed = mapping_changes(mapping)
        loose = loose_columns(mapping, features)
        version = current_version()
        columns = list(dict.fromkeys([*(version.feature_columns if version else []), *features]))
        if version and mapping.currency and not mapping_of(version).currency:
            _name_currency(mapping.currency.base)
        if version is None or mapping_of(version) != mapping:
            version = MappingVersion.objects.create(content=mapping.model_dump(mode="json"))
            audit.record(actor, "mapping.saved", version, **({"changes": changed} if changed else {}))
        version.feature_columns, version.loose_columns = columns, loose
        version.save(update_fields=["feature_columns", "loose_columns"])
    return version


def _name_currency(code: str) -> None:
    """Stored amounts were in it all along. It is no amendment, since no score reads the name."""
    for table in ("scoring_transaction", "scoring_amendment"):
        bulk_sql.execute(f"UPDATE {table} SET currency = %s WHERE currency IS NULL", [code])


def _columns(mapping: Mapping, features: Iterable[str]) -> set[str]:
    columns = {f"entity:{name}" for name in mapping.entities} | {f"feature:{name}" for name in features}
    return columns | {"currency"} if mapping.currency else columns
