"""The installation's mapping and its versions."""

from collections.abc import Iterable

from django.db import transaction

from accounts import audit
from accounts.models import User
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from scoring.models import MappingVersion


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
    raise InputError("No transactions are stored yet. Start with: ringtrace ingest FILE --mapping MAPPING")


def check_successor(mapping: Mapping) -> None:
    """Refuse a mapping that would give stored rows and trained models another meaning."""
    if (kept := current_mapping()) is None:
        return
    old, new = kept.meaning(), mapping.meaning()
    if changes := [f"{part} (was {old[part]}; now {new[part]})" for part in old if old[part] != new[part]]:
        raise InputError(
            f"This mapping differs from the installation's in: {'; '.join(changes)}. "
            "A later mapping may only change how files are read. Leave out --mapping to use the kept one, "
            "or start a new installation with another RINGTRACE_HOME."
        )


def keep_mapping(actor: User | None, mapping: Mapping, feature_columns: Iterable[str]) -> MappingVersion:
    """Make the mapping the current version, unless it already is."""
    with transaction.atomic():
        audit.lock_log()
        check_successor(mapping)
        version = current_version()
        columns = list(dict.fromkeys([*(version.feature_columns if version else []), *feature_columns]))
        if version is None or mapping_of(version) != mapping:
            version = MappingVersion.objects.create(content=mapping.model_dump(mode="json"))
            audit.record(actor, "mapping.saved", version)
        version.feature_columns = columns
        version.save(update_fields=["feature_columns"])
    return version
