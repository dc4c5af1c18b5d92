"""Importing files of transactions."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path

from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.progress import Progress, part_of
from jobs.runner import run_here
from scoring.events.log import card_key
from scoring.imports.counts import ImportCounts
from scoring.imports.loader import FileLoader
from scoring.imports.mapping_effect import UnacceptedChangeError, effect_of
from scoring.imports.records import finish_import
from scoring.imports.staging import StagedFile
from scoring.imports.take_back import refuse_while_undoing
from scoring.models import Import, Source
from scoring.registry.promotion import retire_incompatible_model
from scoring.registry.trained_models import live_model
from scoring.serving.batch import score_pending
from scoring.sources.mappings import current_mapping, mapping_changes, save_mapping
from scoring.sources.names import UnknownSourceError, as_stored, find_source, source_named, source_of, with_source


@dataclass(frozen=True)
class TransactionsImported:
    path: Path
    source: Source
    counts: ImportCounts
    rejected: int
    undated: int  # labels and outcomes that were left out for lack of a time
    examples: list[str]  # of rejected and conflicting rows
    problems_file: str  # in storage; blank if there is none


def ingest(
    actor: User | None,
    paths: Sequence[Path],
    mapping: Mapping | None,
    progress: Progress,
    report: Callable[[TransactionsImported], object],
    accept_change: bool = False,
    upload: Import | None = None,
    accept_corrections: bool = False,
    source: str | None = None,
) -> int:
    """Store files, reporting each when it is stored, then score what is new. Returns how many were scored.

    A mapping that only a new model can follow needs `accept_change`. Without it, the error tells its effect.
    With `accept_corrections`, a row with another time, payer or payee replaces the stored one with its id.
    `source` names the source, as the mapping may. Without a mapping, the files are read with that source's.
    """
    require(actor, Permission.MANAGE_SYSTEM)
    mapping = with_source(mapping or _stored_mapping(source), source)
    refuse_while_undoing()
    mapping_changes(mapping)  # a mapping that can't be used is refused before any file is read
    key, started_from = card_key(), current_mapping(source_of(mapping))
    with ExitStack() as stack:
        files = [stack.enter_context(closing(StagedFile(path, mapping, key))) for path in paths]
        for place, file in enumerate(files):
            file.read(_share(part_of(progress, 0, 0.2), place, len(files)))
            if not accept_corrections:
                file.refuse_if_mostly_conflicts()
        if not accept_change and (effect := effect_of(mapping, files)):
            raise UnacceptedChangeError(effect)

        def store_and_score(progress: Progress) -> dict[str, int]:
            if current_mapping(source_of(mapping)) not in (started_from, as_stored(mapping)):
                raise InputError("Someone changed the mapping while the file was read. Nothing was stored: try again.")
            retire_incompatible_model(actor, mapping)
            stored_at = 0.6 if live_model(source_of(mapping)) else 1
            version = save_mapping(actor, mapping, [name for file in files for name in file.feature_columns])
            loader = FileLoader(version, accept_corrections)
            for place, file in enumerate(files):
                report(_store(actor, loader, file, upload, _share(part_of(progress, 0, stored_at), place, len(files))))
            return score_pending(part_of(progress, stored_at, 1))

        # As the "score" job, so that no worker scores a row whose earlier history is further down the file.
        return int(run_here("score", store_and_score, part_of(progress, 0.2, 1))["scored"])


def _stored_mapping(source: str | None) -> Mapping:
    needs = "needs --mapping MAPPING, which says what the columns mean. `ringtrace inspect FILE` proposes one."
    if source is not None and find_source(source) is None:
        raise InputError(f"{UnknownSourceError(source)} The first import of a new one {needs}")
    if mapping := current_mapping(source_named(source)):
        return mapping
    raise InputError(f"The first import {needs}")


def _store(
    actor: User | None, loader: FileLoader, file: StagedFile, upload: Import | None, progress: Progress
) -> TransactionsImported:
    rejected = len(file.left_out)
    counts = loader.store(file, progress)
    record = upload or Import(kind=Import.Kind.TRANSACTIONS, name=file.name, actor=actor)
    record.source_id = loader.source_id
    numbers = {"rejected": rejected, **asdict(counts)}
    finish_import(actor, record, file.digest, file.left_out, numbers, undated=file.undated)
    return TransactionsImported(
        file.path, record.source, counts, rejected, file.undated, record.examples, record.problems_file
    )


def _share(progress: Progress, place: int, count: int) -> Progress:
    return part_of(progress, place / count, (place + 1) / count)
