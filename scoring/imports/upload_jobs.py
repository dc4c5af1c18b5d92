"""The jobs behind an upload: "inspect" finds out how it reads, and "import" stores it."""

import json
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.db import transaction

from graphml.data.canonical_names import masked, masked_whole, quoted
from graphml.data.formats.open_table import open_table
from graphml.data.label_layout import parse_layout
from graphml.data.mapping import Mapping, parse_mapping, toml_keys
from graphml.data.profile_fields import REPORT_FIELDS
from graphml.data.profile_file import ProfileLayout, parse_profile_layout
from graphml.data.proposal.column_profile import ColumnProfile, profile_columns
from graphml.data.proposal.joins import propose_tables
from graphml.data.proposal.propose import draft_mapping, suit_to_whole_file
from graphml.data.proposal.questions import question_of, still_open
from graphml.data.proposal.toml_writer import keys_toml, long_keys, proposal_toml
from graphml.data.proposal.unlisted_values import extend_mapping
from graphml.data.summary import summarise
from graphml.data.summary_output import summary_json
from graphml.errors import InputError
from graphml.progress import Progress, part_of
from scoring.events.log import card_key
from scoring.imports.encrypted_uploads import decrypted
from scoring.imports.label_guess import guess_layout
from scoring.imports.labels import StagedLabels, import_labels
from scoring.imports.mapping_effect import UnacceptedChangeError, effect_of
from scoring.imports.profiles import StagedProfiles, import_profiles
from scoring.imports.shared_types import fit_to_stored_sources
from scoring.imports.staging import StagedFile
from scoring.imports.transactions import ingest
from scoring.models import Import, Source
from scoring.registry.trained_models import live_model
from scoring.registry.training import start_training
from scoring.sources.mappings import mapping_changes, mapping_for_labels


def inspect_upload(progress: Progress, draft: int, revision: int) -> None:
    """A file that doesn't read is a finding, and no failure of the job."""
    current = Import.objects.filter(pk=draft, revision=revision, state=Import.State.DRAFT)
    if (record := current.first()) is None:
        return
    progress(f"Looking at {record.name}", 0)
    try:
        with decrypted(record.files, record.secret) as (path, *sides):
            if record.kind == Import.Kind.LABELS:
                _inspect_labels(record, path, part_of(progress, 0.1, 1))
            elif record.kind == Import.Kind.PROFILES:
                _inspect_profiles(record, path, part_of(progress, 0.1, 1))
            else:
                _propose(record, path, sides)
                if not record.findings["questions"]:
                    _inspect_transactions(record, path, part_of(progress, 0.1, 1))
    except InputError as error:
        record.findings["problem"] = str(error)
    current.update(mapping=record.mapping, findings=record.findings)


def import_upload(progress: Progress, draft: int, train: str, corrections: bool = False) -> None:
    """Rows that an interrupted attempt stored add nothing, so the next one completes it."""
    record = Import.objects.get(pk=draft)
    if record.state == Import.State.STARTED:
        with decrypted(record.files, record.secret) as (path, *_):
            if record.kind == Import.Kind.LABELS:
                import_labels(record.actor, path, progress, parse_layout(json.loads(record.mapping)), record)
            elif record.kind == Import.Kind.PROFILES:
                import_profiles(record.actor, path, progress, _profile_layout(record), record)
            else:
                _import_transactions(record, path, corrections, progress)
    if train and not record.training_id:
        with transaction.atomic():
            record.training = start_training(
                record.actor, live_model(record.source_id) is None, train, source=record.source_id
            )
            record.save(update_fields=["training"])


def _mapping(record: Import) -> Mapping:
    _check_side_files(record, toml_keys(record.mapping))
    return parse_mapping(record.mapping)


def _check_side_files(record: Import, keys: dict[str, Any]) -> None:
    """A mapping from the browser reads what was uploaded with it, and nothing else on the machine."""
    for name, table in keys.get("tables", {}).items():
        if table["file"] not in [file for file, _ in record.files[1:]]:
            raise InputError(
                f"The side table {quoted(name)} needs the file {quoted(table['file'])}, which wasn't uploaded. Choose "
                "one that was, or discard this upload and send both files together."
            )


def _propose(record: Import, path: Path, sides: list[Path]) -> None:
    """List the columns beside what a proposal makes of them. With no mapping yet, the proposal becomes it."""
    keys = long_keys(record.mapping)
    encoding = keys.get("encoding", "utf-8")
    is_blank = keys.keys() <= {"encoding", "source"}
    record.findings["header"] = list(map(masked, open_table(path, encoding).header)) if sides else []
    encodings = {table["file"]: table.get("encoding") for table in keys.get("tables", {}).values()}
    record.findings["sides"] = {
        side.name: list(map(masked, open_table(side, encodings.get(side.name) or encoding).header)) for side in sides
    }
    _check_side_files(record, keys)
    tables = propose_tables(path, sides, encoding) if is_blank else keys.get("tables", {})
    try:
        proposal = draft_mapping(path, encoding, tables)
    except InputError:
        if not tables:
            raise
        proposal = draft_mapping(path, encoding, {})  # so that there is a form in which to correct the join
    record.findings["columns"] = list(map(_described, proposal.columns))
    if is_blank:
        if "source" in keys:
            proposal.keys["source"] = keys["source"]
            fit_to_stored_sources(proposal)
        suit_to_whole_file(proposal, path)
        record.mapping, record.findings["notes"] = proposal_toml(proposal), proposal.notes
        record.findings["notes"]["provider"] = proposal.provider and f"{proposal.provider}'s {proposal.layout}"
        keys, questions = proposal.keys, proposal.questions
    elif "questions" in record.findings:
        questions = list(map(question_of, record.findings["questions"]))
    else:  # the installation's mapping, which meets this file for the first time
        kept = keys_toml(keys)
        questions = extend_mapping(keys, path)
        record.mapping = record.mapping if keys_toml(keys) == kept else keys_toml(keys)
    record.findings["questions"] = [asdict(question) for question in still_open(questions, keys)]
    # Only a source with a name of its own is taken for one of events: otherwise the amount was overlooked.
    takes_events = "source" in keys or Source.objects.filter(pk=record.source_id, moves_money=False).exists()
    if missing := [key for key in (("time",) if takes_events else ("time", "amount")) if key not in keys]:
        raise InputError(f"Choose the column that holds each transaction's {' and '.join(missing)}.")


def _inspect_transactions(record: Import, path: Path, progress: Progress) -> None:
    mapping, key = _mapping(record), card_key()
    changes = mapping_changes(mapping)
    with closing(StagedFile(path, mapping, key)) as file:
        summary = summarise(path, mapping, progress, key, file.take)
        file.check()
        reading = summary_json(summary, mapping) | {"amount_total": str(summary.amount_total)}
        reading |= {"samples": summary.samples, "examples": file.left_out.examples()}
        record.findings["preview"] = file.preview.as_json() | {"is_mostly_conflicts": file.is_mostly_conflicts}
        record.findings |= {"changes": changes, "effect": effect_of(mapping, [file]), "reading": reading}


def _import_transactions(record: Import, path: Path, corrections: bool, progress: Progress) -> None:
    mapping = _mapping(record)
    seen = mapping_changes(mapping) == record.findings["changes"]
    try:
        ingest(record.actor, [path], mapping, progress, lambda imported: None, seen, record, corrections)
    except UnacceptedChangeError:
        raise InputError(
            "Another import has changed the mapping since. Check again to see this one's effect."
        ) from None


def _inspect_labels(record: Import, path: Path, progress: Progress) -> None:
    mapping, keys = mapping_for_labels(record.source_id), json.loads(record.mapping or "{}")
    table = open_table(path, parse_layout(keys).encoding or mapping.encoding)
    columns = profile_columns(table)
    choices = [sorted(map(masked_whole, each.values)) if each.folded else [] for each in columns]
    described = [_described(each) | {"values": values} for each, values in zip(columns, choices, strict=True)]
    record.findings |= {"columns": described, "header": [masked(each.name) for each in columns]}
    if keys.keys() <= {"encoding"} and "guessed" not in record.findings["notes"]:
        keys |= guess_layout(table, columns, mapping)
        record.mapping, record.findings["notes"] = json.dumps(keys), {"guessed": True}
    with closing(StagedLabels(path, parse_layout(keys), record.source_id)) as file:
        file.read(progress)
        record.findings["reading"] = file.preview()


def _profile_layout(record: Import) -> ProfileLayout:
    return parse_profile_layout(json.loads(record.mapping or "{}"))


def _inspect_profiles(record: Import, path: Path, progress: Progress) -> None:
    layout = _profile_layout(record)
    record.findings["header"] = list(map(masked, open_table(path, layout.encoding or "utf-8", REPORT_FIELDS).header))
    with closing(StagedProfiles(path, layout)) as file:
        file.read(progress)
        record.findings["reading"] = file.preview()


def _described(column: ColumnProfile) -> dict[str, Any]:
    return {"name": masked(column.name), "samples": column.samples, "proposed": column.use, "why_not": column.why_not}
