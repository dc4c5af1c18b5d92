"""What an admin does with a pull: add it, run it now, pause it, give it a new secret, accept its columns, remove it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.utils import timezone

from accounts import audit
from accounts.encryption import encrypt
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.card_numbers import typed_cards
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from jobs.queue import enqueue
from scoring.models import MappingVersion, Pull, SourceRef
from scoring.sources.mappings import current_version, mapping_of, required_version, save_mapping
from scoring.sources.names import as_stored, source_of
from scoring.sources.pulls import bucket
from scoring.sources.pulls.columns import REMEDY, require_mapped_columns
from scoring.sources.pulls.failures import describe_failure
from scoring.sources.pulls.file_sweep import open_store

EVERY_MINUTES, SETTLE_SECONDS, OVERLAP_MINUTES = 5, 60, 60
WEEK_MINUTES = 7 * 24 * 60
LONGEST_TEXT, LONGEST_QUERY = 2_000, 20_000


@dataclass(frozen=True)
class PullSettings:
    """A pull as it was typed. Its location says what kind it is."""

    location: str = field(repr=False)  # a database's may hold a password
    secret: str = field(default="", repr=False)
    every_minutes: int = EVERY_MINUTES
    pattern: str = ""
    settle_seconds: int = SETTLE_SECONDS
    endpoint: str = ""
    region: str = ""
    query: str = ""
    cursor_column: str = ""
    overlap_minutes: int = OVERLAP_MINUTES


def add_pull(actor: User | None, into: SourceRef | Mapping, typed: PullSettings) -> Pull:
    """Try the place, and keep the pull if that works. Given a mapping, its source is created if need be."""
    require(actor, Permission.MANAGE_SYSTEM)
    pull, secret = _checked(typed, is_trusted=actor is None)
    _try_out(pull, secret, into if isinstance(into, Mapping) else mapping_of(required_version(into)))
    with audit.locked():
        pull.source = (_first_version(actor, into) if isinstance(into, Mapping) else required_version(into)).source
        same = {name: getattr(pull, name) for name in ("source", "location", "endpoint", "pattern", "query")}
        if twin := Pull.objects.filter(**same).first():
            raise InputError(f"Pull {twin.pk} already reads that.")
        pull.secret = encrypt(secret) if secret else ""
        pull.save()
        _record(actor, "pull.added", pull, every_minutes=pull.every_minutes)
        enqueue("pull")
    return pull


def request_run(actor: User | None, pull: Pull) -> None:
    """Have a worker run it now, even if it is paused."""
    with _changing(actor, pull, "pull.requested"):
        enqueue("pull", actor, pull=pull.pk)


def set_paused(actor: User | None, pull: Pull, is_paused: bool) -> None:
    with _changing(actor, pull, "pull.paused" if is_paused else "pull.resumed"):
        pull.is_paused, pull.next_at = is_paused, timezone.now()
        pull.save(update_fields=["is_paused", "next_at"])


def set_secret(actor: User | None, pull: Pull, secret: str) -> None:
    """Replace the password or key, if the new one works. The pull keeps its place."""
    require(actor, Permission.MANAGE_SYSTEM)
    if not pull.takes_secret:
        raise InputError(f"Pull {pull.pk} reads from this machine, and has no secret.")
    if not _checked_line(secret, "secret"):
        raise InputError("The secret is empty.")
    _try_out(pull, secret, mapping_of(required_version(pull.source)))
    with _changing(actor, pull, "pull.secret_set"):
        pull.secret, pull.next_at = encrypt(secret), timezone.now()
        pull.save(update_fields=["secret", "next_at"])


def accept_columns(actor: User | None, pull: Pull) -> None:
    """Take the changed columns as the usual ones, if the mapping can read them."""
    with _changing(actor, pull, "pull.columns_accepted"):
        if pull.changed_columns is None and not pull.column_change:
            raise InputError(f"The columns of {pull} have not changed.")
        if pull.changed_columns is None:
            raise InputError(f"The mapping can't read the columns of {pull}. {pull.column_change} {REMEDY}")
        pull.columns, pull.changed_columns, pull.column_change = pull.changed_columns, None, ""
        pull.next_at = timezone.now()
        pull.save(update_fields=["columns", "changed_columns", "column_change", "next_at"])


def remove_pull(actor: User | None, pull: Pull) -> None:
    """Forget it and its secret. The rows that it stored stay."""
    with _changing(actor, pull, "pull.removed"):
        Pull.objects.filter(pk=pull.pk).delete()


@contextmanager
def _changing(actor: User | None, pull: Pull, action: str) -> Iterator[None]:
    require(actor, Permission.MANAGE_SYSTEM)
    with audit.locked():
        try:
            pull.refresh_from_db()
        except Pull.DoesNotExist:
            raise InputError("That pull was removed.") from None
        yield
        _record(actor, action, pull)


def _first_version(actor: User | None, mapping: Mapping) -> MappingVersion:
    version = current_version(source_of(mapping))
    if version and mapping_of(version) != as_stored(mapping):
        raise InputError(
            f"{version.source} has another mapping, which pulls follow. To change it, use `ringtrace ingest`. "
            "For a new source, give --source NAME."
        )
    return version or save_mapping(actor, mapping, [])


def _record(actor: User | None, action: str, pull: Pull, **details: object) -> None:
    audit.record(actor, action, pull, source=pull.source.name, location=pull.location, **details)


def _checked(typed: PullSettings, is_trusted: bool) -> tuple[Pull, str]:
    """The unsaved pull, and its secret."""
    location, secret = _checked_line(typed.location, "location").strip(), _checked_line(typed.secret, "secret")
    if not location:
        raise InputError("Give a folder, a bucket or a database to pull from.")
    pull = Pull(location=location, is_trusted=is_trusted)
    pull.every_minutes = _between(typed.every_minutes, 1, WEEK_MINUTES, "The minutes between runs")
    if location.startswith(bucket.SCHEME):
        pull.kind, own = Pull.Kind.BUCKET, ["pattern", "endpoint", "region", "secret"]
        if not re.fullmatch(r"[a-z0-9-]*", typed.region):
            raise InputError("A region must look like eu-west-1.")
    elif "://" in location:
        from scoring.sources.pulls.database import split_password

        pull.location, password = split_password(location, is_trusted)
        pull.kind, own, secret = Pull.Kind.DATABASE, ["query", "cursor_column", "secret"], secret or password
        pull.query = _checked_query(typed)
        pull.overlap_minutes = _between(typed.overlap_minutes, 0, WEEK_MINUTES, "The overlap's minutes")
    else:
        pull.kind, own = Pull.Kind.FOLDER, ["pattern"]
        pull.settle_seconds = _between(typed.settle_seconds, 0, 24 * 3600, "The seconds to settle")
    for name in ("pattern", "endpoint", "region", "cursor_column", "query", "secret"):
        if getattr(typed, name) and name not in own:
            raise InputError(f"A pull from a {pull.kind} takes no {name.replace('_', ' ')}.")
    for name in ("pattern", "endpoint", "region", "cursor_column"):
        setattr(pull, name, _checked_line(getattr(typed, name), name.replace("_", " ")).strip())
    if any(any(typed_cards(text)) for text in (pull.location, pull.pattern, pull.endpoint, pull.query)):
        raise InputError("The settings hold what looks like a card number, and those are never stored.")
    return pull, secret


def _checked_query(typed: PullSettings) -> str:
    query = typed.query.replace("\r\n", "\n").strip()
    if not (query and typed.cursor_column.strip()):
        raise InputError("A pull from a database needs a query, and the cursor column that grows with each new row.")
    if len(query) > LONGEST_QUERY or "\0" in query:
        raise InputError(f"A query is text of up to {LONGEST_QUERY:,} characters.")
    return query


def _checked_line(text: str, name: str) -> str:
    if len(text) > LONGEST_TEXT or not text.isprintable():
        raise InputError(f"The {name} must be one line of up to {LONGEST_TEXT:,} characters.")
    return text


def _between(number: int, least: int, most: int, name: str) -> int:
    if not least <= number <= most:
        raise InputError(f"{name} must be from {least} to {most:,}.")
    return number


def _try_out(pull: Pull, secret: str, mapping: Mapping) -> None:
    try:
        if pull.kind == Pull.Kind.DATABASE:
            from scoring.sources.pulls.query_sweep import open_query

            with open_query(pull, secret, mapping) as query:
                require_mapped_columns(query.columns, mapping)
        else:
            next(open_store(pull, secret).files(), None)
    except Exception as error:
        raise InputError(describe_failure(error, secret)) from None
