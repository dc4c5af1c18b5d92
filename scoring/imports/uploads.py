"""What an admin does with a file in the browser: upload it, correct how it reads, and import or discard it."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.core.files import File
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.canonical_names import quoted
from graphml.data.card_numbers import typed_cards
from graphml.data.cards import mask_cards
from graphml.data.mapping import MAX_MAPPING_CHARACTERS, Mapping, toml_keys
from graphml.data.mapping_parts import MAX_SIDE_TABLES
from graphml.data.proposal.toml_writer import keys_toml, mapping_toml
from graphml.errors import InputError
from graphml.models.catalogue import check_model_name
from graphml.progress import Progress, silent
from jobs.queue import enqueue
from scoring.imports import encrypted_uploads
from scoring.imports.records import close
from scoring.models import Import, SourceRef, source_pk
from scoring.sources.mappings import current_mapping, required_version
from scoring.sources.names import checked_name, find_source

LONGEST_NAME = 200  # bytes
KEPT_FOR = timedelta(days=1)  # since an upload was last worked on


def upload(
    actor: User,
    kind: str,
    file: "File[Any]",
    sides: Sequence["File[Any]"] = (),
    source: SourceRef = None,
    new_source: str = "",
) -> Import:
    """Keep the files, and have a worker find out how they read under the source's mapping, or as a new source."""
    require(actor, Permission.MANAGE_SYSTEM)
    naming = _naming_new(new_source) if new_source and kind == Import.Kind.TRANSACTIONS else ""
    files = [file, *sides]
    names = [mask_cards(each.name or "") for each in files]
    _check_files(files, names)
    if kind != Import.Kind.TRANSACTIONS:
        required_version(source)
    kept = current_mapping(source) if kind == Import.Kind.TRANSACTIONS and not naming else None
    secret = secrets.token_hex(32)
    stored = [[name, encrypted_uploads.save_encrypted(each, secret)] for name, each in zip(names, files, strict=True)]
    mapping = mapping_toml(with_side_files(kept, names[1:])) if kept else naming
    with audit.locked():
        draft = Import.objects.create(
            kind=kind, source_id=source_pk(source), name=names[0], actor=actor, files=stored, secret=secret
        )
        audit.record(actor, "import.uploaded", draft, files=names)
        _check_again(actor, draft, mapping)
    return draft


def revise(actor: User, draft: Import, revision: int, mapping: str) -> None:
    """Read the file again with another mapping. One that says no more than the encoding is proposed afresh."""
    if len(mapping) > MAX_MAPPING_CHARACTERS or "\0" in mapping:
        raise InputError(f"A mapping is text of up to {MAX_MAPPING_CHARACTERS:,} characters.")
    mapping = mapping.removeprefix("\ufeff")
    with _working_on(actor, draft, revision):
        if {card.digits for card in typed_cards(mapping)} - {card.digits for card in typed_cards(draft.mapping)}:
            raise InputError(
                "The mapping holds what looks like a card number, and those are never stored. "
                "If it is none, give the mapping to `ringtrace ingest`."
            )
        if draft.named_source and "source" not in toml_keys(mapping):
            mapping = keys_toml({"source": draft.named_source}) + mapping
        _check_again(actor, draft, mapping)
        audit.record(actor, "import.revised", draft, revision=draft.revision)


def revise_as_new_source(actor: User, draft: Import, revision: int, name: str) -> None:
    """Propose a mapping of its own for a file that turned out to be another kind of export."""
    revise(actor, draft, revision, _naming_new(name))


def start_import(actor: User, draft: Import, revision: int, train: str = "", corrections: bool = False) -> None:
    """Import the file as that revision read it, then train the kind of model that `train` names, if any.

    With `corrections`, rows in conflict replace the stored ones.
    """
    if train:
        check_model_name(train)
    with _working_on(actor, draft, revision):
        if questions := draft.findings.get("questions"):
            raise InputError(f"The file can't be imported until this is answered: {questions[0]['text']}")
        if "reading" not in draft.findings:
            raise InputError("The file can't be imported until its rows read. Correct the mapping first.")
        draft.state, draft.actor, draft.changed_at = Import.State.STARTED, actor, timezone.now()
        draft.job = enqueue("import", actor, draft=draft.pk, train=train, corrections=corrections)
        draft.save()
        audit.record(actor, "import.started", draft, file=draft.name, changes=draft.findings.get("changes", []))


def discard(actor: User | None, draft: Import) -> None:
    with _working_on(actor, draft, None):
        close(draft, Import.State.DISCARDED)
        audit.record(actor, "import.discarded", draft, file=draft.name)


def tidy_uploads(progress: Progress = silent) -> None:
    """The "uploads" job: delete what was abandoned, and what a crash left behind."""
    encrypted_uploads.sweep_scratch()
    cutoff = timezone.now() - KEPT_FOR
    unfinished = Import.objects.filter(state__in=[Import.State.DRAFT, Import.State.STARTED])
    for draft in unfinished.filter(changed_at__lt=cutoff):
        if not draft.is_working:
            discard(None, draft)
    wanted = {stored for files in unfinished.values_list("files", flat=True) for _, stored in files}
    encrypted_uploads.delete_files(encrypted_uploads.saved_before(cutoff) - wanted)


@contextmanager
def _working_on(actor: User | None, draft: Import, revision: int | None) -> Iterator[None]:
    require(actor, Permission.MANAGE_SYSTEM)
    with audit.locked():
        draft.refresh_from_db()
        if not draft.is_open:
            ended = "discarded" if draft.state == Import.State.DISCARDED else "imported"
            raise InputError(f"This file was already {ended}.")
        if draft.state == Import.State.STARTED and draft.is_working:
            raise InputError("This file is being imported.")
        if revision not in (None, draft.revision):
            raise InputError("The mapping was changed in another window. Look at it again.")
        yield


def _check_again(actor: User, draft: Import, mapping: str) -> None:
    draft.state, draft.mapping, draft.changed_at = Import.State.DRAFT, mapping, timezone.now()
    draft.revision += 1
    if draft.named_source:
        draft.source_id = source_pk(find_source(draft.named_source))
    kept = {key: draft.findings[key] for key in ("notes", "questions") if key in draft.findings}
    draft.findings = {"notes": {}} | kept
    draft.job = enqueue("inspect", actor, draft=draft.pk, revision=draft.revision)
    draft.save()


def _naming_new(typed: str) -> str:
    """The start of a new source's mapping."""
    if source := find_source(name := checked_name("-".join(typed.lower().split()))):
        raise InputError(f"There is a source called {source} already. Choose it, or give the new one another name.")
    return keys_toml({"source": name})


def _check_files(files: Sequence["File[Any]"], names: list[str]) -> None:
    if len(files) > MAX_SIDE_TABLES + 1:
        raise InputError(f"A file may have {MAX_SIDE_TABLES} side tables at most.")
    if sum(file.size for file in files) > (most := settings.UPLOAD_MAX_BYTES):
        raise InputError(f"An upload may have {most // 2**30} GB. Compress it, or use `ringtrace ingest`.")
    for name, file in zip(names, files, strict=True):
        if not file.size:
            raise InputError(f"{quoted(name)} is empty.")
        if PurePosixPath(name).name != name or name in ("", "..") or len(name.encode()) > LONGEST_NAME:
            raise InputError(f"Give {quoted(name)} a short and plain name.")
        if [other.casefold() for other in names].count(name.casefold()) > 1:
            raise InputError(f"Two of the files are called {quoted(name)}. Rename one.")


def with_side_files(mapping: Mapping, uploaded: list[str]) -> Mapping:
    """The mapping with its side tables among those uploaded, whatever their folder, or their name if there is one."""
    tables = {}
    for name, table in mapping.tables.items():
        file = uploaded[0] if len(uploaded) == len(mapping.tables) == 1 else PurePosixPath(table.file).name
        tables[name] = table.model_copy(update={"file": file})
    return mapping.model_copy(update={"tables": tables})
