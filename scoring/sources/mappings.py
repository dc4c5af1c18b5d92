"""Each source's mapping and its versions, and the schema that they make together."""

from collections.abc import Iterable

from django.db.models import Max

from accounts import audit
from accounts.models import User
from graphml.data.header import is_feature
from graphml.data.mapping import Mapping, joined_schema
from graphml.data.mapping_diff import changes, clashes
from graphml.data.mapping_parts import MAX_OUTCOMES, EntitySpec
from graphml.errors import InputError
from graphml.history import schema
from scoring.db import bulk_sql
from scoring.events.log import locked_log
from scoring.events.near_keys import fill_in_keys, near_kinds_by_link
from scoring.models import FIRST_SOURCE, MappingVersion, Source, SourceRef, Transaction, source_pk
from scoring.sources.names import NAME_A_SOURCE, as_stored, source_of


def current_version(source: SourceRef = None) -> MappingVersion | None:
    return MappingVersion.objects.filter(source=source_pk(source)).order_by("pk").last()


def current_versions() -> list[MappingVersion]:
    """That of each source, with the first source first."""
    newest = MappingVersion.objects.values("source").annotate(newest=Max("pk")).values("newest")
    return list(MappingVersion.objects.filter(pk__in=newest).select_related("source").order_by("source"))


def mapping_of(version: MappingVersion) -> Mapping:
    return Mapping.model_validate(version.content)


def current_mapping(source: SourceRef = None) -> Mapping | None:
    version = current_version(source)
    return mapping_of(version) if version else None


def mappings_by_source() -> dict[Source, Mapping]:
    """With the first source first."""
    return {version.source: mapping_of(version) for version in current_versions()}


def installation_schema() -> schema.Schema:
    """The links of all sources. It has none until a mapping is saved."""
    return schema_and_currency()[0]


def schema_and_currency() -> tuple[schema.Schema, str]:
    """With the base currency, in which sources may not differ. It is blank if no mapping names one."""
    mappings = list(mappings_by_source().values())
    currency = next(filter(None, (mapping.base_currency for mapping in mappings)), "")
    return joined_schema(mappings) if mappings else schema.Schema(links=()), currency


def mapping_for_labels(source: SourceRef) -> Mapping:
    """The source's mapping, with the types of entity that only others have: an entity's label is for all sources."""
    mapping = mapping_of(required_version(source))
    own = {entity.type for entity in mapping.entities.values()}
    types = sorted({link.type for link in installation_schema().written_links} - own)
    return mapping.model_copy(update={"entities": {name: EntitySpec(type=name) for name in types} | mapping.entities})


def all_feature_columns() -> list[str]:
    """Those that any source's rows may have."""
    return list(dict.fromkeys(name for version in current_versions() for name in version.feature_columns))


def required_version(source: SourceRef = None) -> MappingVersion:
    if version := current_version(source):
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
    source = source_of(mapping)
    _check_beside_others(as_stored(mapping), source)
    if current_mapping(source) in (None, as_stored(mapping)):
        return []
    oldest = Transaction.objects.filter(source=source).order_by("seq").values_list("mapping", flat=True).first()
    if oldest is None:
        return []
    versions = MappingVersion.objects.filter(source=source, pk__gte=oldest).order_by("-pk")
    earlier = list(map(mapping_of, versions))
    causes = [why for old in earlier for _, why in clashes(old, mapping)]
    kept = earlier[0]
    dropped = kept.entities.keys() - mapping.entities.keys() or {*kept.features} - {*mapping.features}
    if dropped and mapping.id is None:
        causes.append("with no `id`, rows are known by their content, so no entity or feature can be dropped")
    if causes:
        whose = f"that of {mapping.source}" if mapping.source else "the installation's"
        advice = "" if mapping.source else f" {NAME_A_SOURCE}"
        raise InputError(f"This mapping can't follow {whose}: {'; '.join(dict.fromkeys(causes))}.{advice}")
    return changes(kept, mapping)


def loose_columns(mapping: Mapping, feature_columns: Iterable[str]) -> list[str]:
    """`MappingVersion.loose_columns`, once rows with those features are stored under the mapping."""
    version = current_version(source_of(mapping))
    if version is None or not Transaction.objects.of_source(version.source_id).exists():
        return []
    before = _columns(mapping_of(version), mapped_features(version))
    features = [name for name in [*version.feature_columns, *feature_columns] if is_feature(mapping, name)]
    return sorted({*version.loose_columns} | (before ^ _columns(mapping, features)))


def save_mapping(actor: User | None, mapping: Mapping, feature_columns: Iterable[str]) -> MappingVersion:
    """Make the mapping the current version of its source, unless it already is. A new source is created."""
    features = list(feature_columns)
    with audit.locked():
        changed = mapping_changes(mapping)
        loose = loose_columns(mapping, features)
        source = _save_source(actor, mapping)
        version, mapping = current_version(source), as_stored(mapping)
        columns = list(dict.fromkeys([*(version.feature_columns if version else []), *features]))
        if version and mapping.currency and not mapping_of(version).currency:
            _name_currency(source, mapping.currency.base)
        if version is None or mapping_of(version) != mapping:
            turned_on = _near_links_turned_on(source, mapping)
            version = MappingVersion.objects.create(source=source, content=mapping.model_dump(mode="json"))
            audit.record(actor, "mapping.saved", version, **({"changes": changed} if changed else {}))
            if turned_on:
                with locked_log():
                    fill_in_keys(turned_on)
        version.feature_columns, version.loose_columns = columns, loose
        version.save(update_fields=["feature_columns", "loose_columns"])
    return version


def _near_links_turned_on(source: Source, mapping: Mapping) -> dict[schema.Link, set[str]]:
    """Those that a new version gives to links which stored rows may have."""
    earlier = list(map(mapping_of, MappingVersion.objects.filter(source=source)))
    had = near_kinds_by_link(earlier)
    return {
        link: kinds
        for link, kinds in near_kinds_by_link([mapping]).items()
        if not kinds <= had.get(link, set()) and any(link.key in each.entities for each in earlier)
    }


def _check_beside_others(mapping: Mapping, source: int) -> None:
    """Sources share one index, and their amounts are added up."""
    others = {each: theirs for each, theirs in mappings_by_source().items() if each.pk != source}
    for other, theirs in others.items():
        if mapping.currency and theirs.currency and mapping.base_currency != theirs.base_currency:
            raise InputError(
                f"The amounts of {other} are counted in {theirs.base_currency}, and all sources need one base "
                f'currency. Set `base = "{theirs.base_currency}"` in `currency`, with a rate for '
                f"{mapping.base_currency}."
            )
    if others and len(joined_schema([*others.values(), mapping]).outcomes) > MAX_OUTCOMES:
        raise InputError(f"All sources together may have {MAX_OUTCOMES} outcomes at most.")


def _save_source(actor: User | None, mapping: Mapping) -> Source:
    """Whether it moves money can change only once all its rows are taken back."""
    if source := Source.objects.filter(pk=source_of(mapping)).first():
        source.moves_money = mapping.moves_money
        source.save(update_fields=["moves_money"])
        return source
    name = mapping.source or schema.FIRST_SOURCE
    source = Source.objects.create(pk=FIRST_SOURCE + Source.objects.count(), name=name, moves_money=mapping.moves_money)
    if not source.is_first:
        audit.record(actor, "source.added", source, name=name)
    return source


def _name_currency(source: Source, code: str) -> None:
    """Stored amounts were in it all along. It is no amendment, since no score reads the name."""
    of_amendments = "transaction_id IN (SELECT seq FROM scoring_transaction WHERE source_id = %s)"
    for table, own in (("scoring_transaction", "source_id = %s"), ("scoring_amendment", of_amendments)):
        bulk_sql.execute(f"UPDATE {table} SET currency = %s WHERE currency IS NULL AND {own}", [code, source.pk])


def _columns(mapping: Mapping, features: Iterable[str]) -> set[str]:
    columns = {f"entity:{name}" for name in mapping.entities} | {f"feature:{name}" for name in features}
    return columns | {"currency"} if mapping.currency else columns
